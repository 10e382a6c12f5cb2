-- A key whose distinct values print alike cannot tell rows apart, so its table is replicated as keyless.
SET SESSION sql_mode = '';
CREATE TABLE invalid (k ENUM('', 'a') PRIMARY KEY, n INT);
CREATE TABLE twice (k ENUM('a', 'a') PRIMARY KEY, n INT);
CREATE TABLE member (k SET('', 'a') PRIMARY KEY, n INT);
INSERT INTO invalid VALUES (0, 1), (1, 2);
INSERT INTO twice VALUES (1, 1);
INSERT INTO member VALUES (0, 1), (1, 2);
-- So is one with a key that has lost its identity in UTF-8: a duplicate of cp932, or an unassigned byte.
CREATE TABLE copied (k VARCHAR(9) CHARACTER SET cp932 COLLATE cp932_bin PRIMARY KEY, n INT);
CREATE TABLE streamed LIKE copied;
CREATE TABLE ordinary LIKE copied;
CREATE TABLE unassigned (a INT, k CHAR(2) CHARACTER SET cp1251 COLLATE cp1251_bin, n INT NOT NULL, PRIMARY KEY (a, k), UNIQUE (n));
INSERT INTO copied VALUES (x'81E0', 1), (x'8790', 2);
INSERT INTO streamed VALUES (x'81E0', 1);
INSERT INTO ordinary VALUES (x'81E0', 1), ('?', 2);
INSERT INTO unassigned VALUES (1, '?', 1);
-- @start
INSERT INTO twice VALUES (2, 2);
DELETE FROM invalid WHERE n = 1;
UPDATE member SET n = 3 WHERE n = 2;
INSERT INTO streamed VALUES ('a', 3), (x'8790', 2);
INSERT INTO unassigned VALUES (1, x'98', 2);
INSERT INTO ordinary VALUES (x'889F', 3);
-- @sync
-- @kill
DELETE FROM copied WHERE n = 1;
ALTER TABLE streamed RENAME COLUMN k TO code;
UPDATE streamed SET n = 4 WHERE n = 2;
-- @start
-- With shards, the sorting key is that of the local table.
-- @expect SELECT t.name, trim(BOTH '()' FROM t.sorting_key || l.sorting_key) FROM system.tables t LEFT JOIN system.tables l ON l.name = extract(t.engine_full, 'app_[a-z]+_local_[0-9a-f]+') WHERE t.database = 'app' AND t.name IN ('ordinary', 'unassigned') ORDER BY t.name => ordinary k unassigned n
