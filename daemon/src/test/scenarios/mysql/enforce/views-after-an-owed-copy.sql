-- Rows that a table lacked when its rebuild began reach its view with the copy, and the others do not come again.
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (1, 0);
-- @start
-- @clickhouse CREATE TABLE app.local_seen (id Int64) ORDER BY id
-- @clickhouse CREATE MATERIALIZED VIEW app.local_view TO app.local_seen AS SELECT id FROM app.t
-- @stop
INSERT INTO t VALUES (2, 0);
SET SESSION binlog_format = STATEMENT;
INSERT INTO t VALUES (3, 0);
ALTER TABLE t MODIFY id BIGINT;
-- @start
-- @expect SELECT arraySort(groupArray(id)) FROM app.local_seen => [2,3]
