-- A view gets the changes that arrive during a rebuild, and not the copied rows a second time.
CREATE TABLE sales (id INT PRIMARY KEY, cents INT NOT NULL);
INSERT INTO sales VALUES (1,100),(2,250),(3,5),(4,6),(5,7),(6,8);
-- @config copy.rows.per.second: 2
-- @start
-- @clickhouse CREATE TABLE app.local_seen (id Int64) ENGINE = MergeTree ORDER BY id
-- @clickhouse CREATE MATERIALIZED VIEW app.local_feed TO app.local_seen AS SELECT id FROM app.sales
ALTER TABLE sales MODIFY id BIGINT;
-- @sleep 1.5
INSERT INTO sales VALUES (7,50);
-- @expect SELECT toTypeName(id) FROM app.sales LIMIT 1 => Int64
-- @expect SELECT DISTINCT id FROM app.local_seen => 7
