-- A BLACKHOLE table logs rows that it does not keep, and a MERGE table logs rows that its members keep.
-- @config database.include.list: app
-- @skip app.whole
-- @skip app.late
CREATE TABLE sink (id INT PRIMARY KEY) ENGINE = BLACKHOLE;
CREATE TABLE closed (id INT PRIMARY KEY);
CREATE TABLE a (id INT PRIMARY KEY, v INT) ENGINE = MyISAM;
CREATE TABLE whole (id INT PRIMARY KEY, v INT) ENGINE = MERGE UNION = (a) INSERT_METHOD = LAST;
INSERT INTO a VALUES (1, 1);
INSERT INTO closed VALUES (1);
-- @start
-- @logged app.whole is a MERGE table
INSERT INTO sink VALUES (1);
ALTER TABLE closed ENGINE = BLACKHOLE;
CREATE TABLE b (id INT PRIMARY KEY, v INT) ENGINE = MyISAM;
CREATE TABLE late (id INT PRIMARY KEY, v INT) ENGINE = MERGE UNION = (a, b) INSERT_METHOD = LAST;
INSERT INTO whole VALUES (2, 2);
-- @sync
-- @logged app.late is a MERGE table
INSERT INTO closed VALUES (2);
INSERT INTO late VALUES (1, 3);
ALTER TABLE sink ENGINE = InnoDB;
INSERT INTO sink VALUES (2);
CREATE DATABASE admin;
CREATE TABLE admin.everything (id INT PRIMARY KEY, v INT) ENGINE = MERGE UNION = (app.a, app.b);
-- @sync
SET binlog_format = STATEMENT;
USE admin;
UPDATE everything SET v = v + 1;
-- @sync
TRUNCATE admin.everything;
-- @expect SELECT count() FROM system.tables WHERE database = 'app' AND name IN ('whole', 'late') => 0
