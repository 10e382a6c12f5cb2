-- A user's TTL, setting, codec, comment, index, column and views outlast renames, type changes, key changes and truncation.
CREATE TABLE hits (id INT PRIMARY KEY, at DATETIME NOT NULL, ms INT NOT NULL, path VARCHAR(20), size VARCHAR(9));
INSERT INTO hits VALUES (1,'2024-01-01',10,'/a','1'),(2,'2024-01-02',20,'/b','2');
-- @start
-- @clickhouse ALTER TABLE app.hits MODIFY TTL toDate(at) + INTERVAL 100 YEAR
-- @clickhouse ALTER TABLE app.hits MODIFY SETTING merge_with_ttl_timeout = 777
-- @clickhouse ALTER TABLE app.hits MODIFY COLUMN path CODEC(ZSTD(7)), COMMENT COLUMN path 'it''s mine', ADD INDEX local_slow ms TYPE set(9) GRANULARITY 2, ADD COLUMN local_s Float64 MATERIALIZED ms / 1000
-- @clickhouse CREATE TABLE app.local_seen (path Nullable(String)) ENGINE = MergeTree ORDER BY tuple()
-- @clickhouse CREATE MATERIALIZED VIEW app.local_feed TO app.local_seen AS SELECT path FROM app.hits
-- @clickhouse CREATE VIEW app.local_paths AS SELECT path FROM app.hits FINAL
ALTER TABLE hits RENAME COLUMN at TO seen, RENAME COLUMN ms TO millis;
-- @sync
ALTER TABLE hits MODIFY millis BIGINT NOT NULL, MODIFY seen DATETIME(3) NOT NULL;
-- @sync
ALTER TABLE hits MODIFY size INT;
-- @kill
ALTER TABLE hits CHANGE id hit BIGINT;
-- @start
TRUNCATE hits;
INSERT INTO hits VALUES (3,'2024-01-03',3000,'/c',3);
-- @sync
-- @expect SELECT engine_full LIKE '%TTL toDate(seen) + toIntervalYear(100)%merge_with_ttl_timeout = 777%' FROM system.tables WHERE database = 'app' AND name = 'hits' => 1
-- @expect SELECT compression_codec, comment = 'it''s mine' FROM system.columns WHERE database = 'app' AND table = 'hits' AND name = 'path' => CODEC(ZSTD(7)) 1
-- @expect SELECT expr, granularity FROM system.data_skipping_indices WHERE database = 'app' AND table = 'hits' => millis 2
-- @expect SELECT local_s FROM app.hits FINAL => 3
-- @expect SELECT count() > 0 FROM app.local_feed WHERE path = '/c' => 1
-- @expect SELECT path FROM app.local_paths => /c
