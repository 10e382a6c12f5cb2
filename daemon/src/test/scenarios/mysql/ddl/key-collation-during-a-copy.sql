-- A copy goes by the key's order, so it begins again when that changes.
CREATE TABLE words (word VARCHAR(5) PRIMARY KEY);
INSERT INTO words WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 99)
  SELECT CONCAT('a', i) FROM n UNION ALL SELECT CONCAT('B', i) FROM n WHERE i < 14;
-- @config copy.rows.per.second: 5
-- @launch
-- @expect SELECT count() > 0 FROM app.words => 1
ALTER TABLE words MODIFY word VARCHAR(5) COLLATE utf8mb4_bin NOT NULL;
-- @logged Copied app.words
