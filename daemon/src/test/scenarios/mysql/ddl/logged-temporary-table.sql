-- A session that logs statements also logs DDL on a temporary table, which may hide a real one.
CREATE TABLE emptied (id INT PRIMARY KEY);
CREATE TABLE altered (id INT PRIMARY KEY, n INT);
INSERT INTO emptied VALUES (1);
INSERT INTO altered VALUES (1, 1);
-- @start
SET binlog_format = STATEMENT;
CREATE TEMPORARY TABLE emptied (x INT);
CREATE TEMPORARY TABLE altered (id INT, n INT);
TRUNCATE emptied;
ALTER TABLE altered DROP n;
CREATE TABLE alike LIKE emptied;
