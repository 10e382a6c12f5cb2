-- Large statements are decoded and encoded on all cores. Their rows keep their order through DDL in the same backlog, a value
-- that needs a wider column, and the character sets that are converted with the server's help.
-- @config stream.parallel: true
CREATE TABLE n (i INT PRIMARY KEY);
SET SESSION cte_max_recursion_depth = 10000;
INSERT INTO n WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 10000) SELECT i FROM s;
CREATE TABLE visits (id INT PRIMARY KEY, day DATE, place VARCHAR(60) CHARSET latin1, fee DECIMAL(10,2), notes JSON);
CREATE TABLE signs (id INT PRIMARY KEY, sign VARCHAR(60) CHARSET gbk);
CREATE TABLE clicks (page INT, agent VARCHAR(60));
-- @start
-- @stop
INSERT INTO visits SELECT i, IF(i = 7000, '1000-01-01', '2020-01-01' + INTERVAL i DAY), CONCAT('é', SHA(i)), i / 100, JSON_OBJECT('n', i) FROM n;
INSERT INTO signs SELECT i, CONCAT(CONVERT(CHAR(0x4E00 + i % 3000 USING ucs2) USING gbk), SHA(i)) FROM n;
INSERT INTO clicks SELECT i % 100, SHA(i % 200) FROM n;
UPDATE visits SET id = id + 1 ORDER BY id DESC;
ALTER TABLE visits ADD COLUMN guests SMALLINT FIRST, DROP COLUMN fee;
UPDATE visits JOIN signs USING (id) SET guests = id % 9, sign = CONCAT(sign, '!') WHERE id % 2 = 0;
DELETE FROM clicks WHERE page % 3 = 0;
REPLACE INTO visits SELECT i % 7, i % 2500, '2021-01-01', CONCAT('ü', i), NULL FROM n ORDER BY i;
-- @start
-- @expect SELECT place FROM app.visits FINAL WHERE id = 1 => ü7501
