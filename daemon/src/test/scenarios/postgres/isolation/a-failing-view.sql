-- ClickHouse keeps the rows on which a materialized view fails. The table stays aside until the view has seen them.
CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL);
CREATE TABLE keyless (v int NOT NULL);
ALTER TABLE keyless REPLICA IDENTITY FULL;
INSERT INTO keyless VALUES (10), (-10);
-- @start
-- @logged Copied public.t
-- @logged Copied public.keyless
-- @stop
-- @clickhouse CREATE TABLE app.local_seen (v Int32) ENGINE = MergeTree ORDER BY v
-- @clickhouse CREATE MATERIALIZED VIEW app.local_feed TO app.local_seen AS SELECT v + throwIf(v < 0) AS v FROM app.t
-- @clickhouse CREATE TABLE app.local_changes (v Int32, is_deleted UInt8) ENGINE = MergeTree ORDER BY v
-- @clickhouse CREATE MATERIALIZED VIEW app.local_keyless TO app.local_changes AS SELECT v + throwIf(v < 0) AS v, is_deleted FROM app.keyless
-- @start
INSERT INTO t VALUES (1, 1);
-- @sync
INSERT INTO t VALUES (2, -2), (3, -3);
-- @logged Set aside public.t: ClickHouse refused the statement INSERT.*local_feed
DELETE FROM keyless WHERE v < 0;
-- @logged Set aside public.keyless
UPDATE t SET v = 3 WHERE id = 3;
-- @sync
-- @clickhouse ALTER TABLE app.local_feed MODIFY QUERY SELECT v FROM app.t
-- @clickhouse ALTER TABLE app.local_keyless MODIFY QUERY SELECT v, is_deleted FROM app.keyless
-- @run resume => 0
-- @logged public.t has caught up
-- @expect SELECT DISTINCT v FROM app.local_seen ORDER BY v => -2 1 3
-- @expect SELECT count() FROM app.local_seen WHERE v = 1 => 1
-- @logged public.keyless has caught up
-- @expect SELECT DISTINCT v, is_deleted FROM app.local_changes => -10 1
