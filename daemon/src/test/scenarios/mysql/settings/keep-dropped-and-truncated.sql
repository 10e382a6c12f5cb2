-- Dropped and truncated tables keep their rows, and other DDL is followed.
CREATE TABLE emptied (id INT PRIMARY KEY);
CREATE TABLE dropped (id INT PRIMARY KEY);
INSERT INTO emptied VALUES (1);
INSERT INTO dropped VALUES (1);
-- @config disable.drop.truncate: true
-- @start
-- @skip app.emptied
-- @skip app.dropped
TRUNCATE emptied;
DROP TABLE dropped;
ALTER TABLE emptied ADD n INT NOT NULL DEFAULT 7;
INSERT INTO emptied VALUES (2,8);
-- @sync
-- @expect SELECT id, n FROM app.emptied FINAL ORDER BY id => 1 7 2 8
-- @expect SELECT id FROM app.dropped FINAL => 1
-- @run verify => 0
