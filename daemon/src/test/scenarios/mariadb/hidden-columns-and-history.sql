-- The log has the hashes of long unique keys and the history of system-versioned tables. The replica has neither.
CREATE TABLE hashed (id INT PRIMARY KEY, t TEXT UNIQUE, w VARCHAR(1000) NOT NULL UNIQUE);
CREATE TABLE v (id INT PRIMARY KEY, a INT, t TEXT UNIQUE) WITH SYSTEM VERSIONING;
CREATE TABLE declared (id INT PRIMARY KEY, s TIMESTAMP(6) AS ROW START INVISIBLE, e TIMESTAMP(6) AS ROW END, a INT,
  PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING;
CREATE TABLE left_out (id INT PRIMARY KEY) WITH SYSTEM VERSIONING;
CREATE TABLE child (id INT PRIMARY KEY, v INT REFERENCES v (id) ON DELETE CASCADE ON UPDATE SET NULL);
CREATE TABLE orphan (id INT PRIMARY KEY REFERENCES left_out (id) ON DELETE CASCADE);
INSERT INTO hashed VALUES (1, 'a', 'a');
INSERT INTO v VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c');
INSERT INTO child VALUES (1, 1), (2, 2), (3, 3);
INSERT INTO declared (id, a) VALUES (1, 1), (2, 2);
INSERT INTO left_out VALUES (1), (2);
INSERT INTO orphan VALUES (1), (2);
UPDATE v SET a = a + 1;
-- @config table.exclude.list: app.left_out
-- @skip app.left_out
-- @start
ALTER TABLE hashed ADD big BIGINT;
INSERT INTO hashed VALUES (2, NULL, 'b', 7);
UPDATE v SET a = 10 WHERE id = 1;
DELETE FROM v WHERE id = 2;
UPDATE v SET id = 4 WHERE id = 3;
DELETE HISTORY FROM v;
REPLACE INTO declared (id, a) VALUES (1, 5);
DELETE FROM left_out WHERE id = 1;
CREATE TABLE keyless (a INT WITH SYSTEM VERSIONING, b INT WITHOUT SYSTEM VERSIONING) PARTITION BY SYSTEM_TIME LIMIT 1 PARTITIONS 3;
INSERT INTO keyless VALUES (1, 1), (1, 1), (2, 2);
UPDATE keyless SET a = 3 WHERE a = 1 LIMIT 1;
UPDATE keyless SET b = 9;
DELETE FROM keyless WHERE a = 2;
ALTER TABLE keyless DROP PARTITION p0;
-- @sync
-- @kill
SET system_versioning_alter_history = KEEP;
ALTER TABLE v ADD b INT DEFAULT 3;
UPDATE v SET b = 4;
ALTER TABLE hashed DROP INDEX t, ADD SYSTEM VERSIONING;
UPDATE hashed SET big = 8;
DELETE FROM hashed WHERE id = 1;
ALTER TABLE hashed DROP SYSTEM VERSIONING;
INSERT INTO hashed VALUES (3, 'c', 'c', 9);
-- @start
SET binlog_row_image = MINIMAL;
UPDATE declared SET a = 6;
DELETE FROM declared WHERE id = 2;
CREATE TABLE by_transaction (id INT PRIMARY KEY, s BIGINT UNSIGNED AS ROW START, e BIGINT UNSIGNED AS ROW END,
  PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING;
CREATE TABLE stays (id INT, s DATE, e DATE, PERIOD FOR stay (s, e), PRIMARY KEY (id, stay WITHOUT OVERLAPS));
-- @sync
INSERT INTO by_transaction (id) VALUES (1), (2);
DELETE FROM by_transaction WHERE id = 1;
INSERT INTO stays VALUES (1, '2020-01-01', '2021-01-01');
DELETE FROM stays FOR PORTION OF stay FROM '2020-03-01' TO '2020-04-01';
-- @sync
-- @nowhere does not fit
-- This looks like a hash in the log.
SET sql_log_bin = OFF;
ALTER TABLE hashed ADD unlogged BIGINT DEFAULT 1;
SET sql_log_bin = ON;
UPDATE hashed SET big = 10;
