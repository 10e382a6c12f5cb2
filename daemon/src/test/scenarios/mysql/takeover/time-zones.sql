-- An adopted column keeps its zone: a DATETIME shows its digits there, and a TIMESTAMP is the same instant.
CREATE TABLE visits (id INT PRIMARY KEY, wall DATETIME, instant TIMESTAMP(3) NULL);
CREATE TABLE later (id INT PRIMARY KEY, instant TIMESTAMP NULL);
-- @clickhouse CREATE DATABASE app
-- @clickhouse CREATE TABLE app.visits (id Int32, wall Nullable(DateTime64(3, 'America/Chicago')), instant Nullable(DateTime64(3, 'America/Chicago')), _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id
-- @config clickhouse.datetime.timezone: Asia/Tokyo
-- @skip app.visits
-- @skip app.later
-- @start
INSERT INTO visits VALUES (1, '2026-07-01 12:00:00', '2026-07-01 12:00:00.250');
INSERT INTO later VALUES (1, '2026-07-01 12:00:00');
-- @expect SELECT wall, instant FROM app.visits FINAL => 2026-07-01 12:00:00.000 2026-07-01 07:00:00.250
-- @expect SELECT instant FROM app.later FINAL => 2026-07-01 21:00:00
-- No instant in Chicago shows these digits.
INSERT INTO visits VALUES (2, '2026-03-08 02:30:00', NULL);
-- @expect SELECT left(toString(wall), 19) FROM app.visits FINAL ORDER BY id => 2026-07-01 12:00:00 2026-03-08 02:30:00
-- @run verify => 0
