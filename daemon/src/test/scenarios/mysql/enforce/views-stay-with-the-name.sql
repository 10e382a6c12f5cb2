-- A user's materialized view keeps getting the rows of its table's name when the table is replaced, swapped or made anew.
CREATE TABLE live (id INT PRIMARY KEY);
CREATE TABLE next LIKE live;
CREATE TABLE other LIKE live;
-- @start
-- @clickhouse CREATE TABLE app.local_seen (id Int64) ENGINE = MergeTree ORDER BY id
-- @clickhouse CREATE MATERIALIZED VIEW app.local_feed TO app.local_seen AS SELECT id FROM app.live
RENAME TABLE live TO old, next TO live;
INSERT INTO live VALUES (1);
INSERT INTO old VALUES (-1);
RENAME TABLE live TO spare, other TO live, spare TO other;
INSERT INTO live VALUES (2);
INSERT INTO other VALUES (-2);
DROP TABLE live;
CREATE TABLE live (id INT PRIMARY KEY);
INSERT INTO live VALUES (3);
-- @sync
-- @expect SELECT DISTINCT id FROM app.local_seen ORDER BY id => 1 2 3
