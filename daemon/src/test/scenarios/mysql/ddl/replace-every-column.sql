-- A table can lose its only column to a new one, or change its engine, and still hold the same rows.
CREATE TABLE tally (a INT);
CREATE TABLE cache (id INT PRIMARY KEY, v INT);
INSERT INTO tally VALUES (1),(2),(2);
INSERT INTO cache VALUES (1,1),(2,2);
-- @start
ALTER TABLE tally DROP a, ADD b INT DEFAULT 7;
DELETE FROM tally LIMIT 1;
ALTER TABLE cache ENGINE = MyISAM;
UPDATE cache SET v = 3 WHERE id = 1;
-- @sync
ALTER TABLE cache DROP PRIMARY KEY, DROP id, ADD id CHAR(2) AS (v) STORED PRIMARY KEY;
DELETE FROM cache WHERE v = 2;
