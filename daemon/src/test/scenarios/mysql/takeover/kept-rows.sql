-- Rows that were kept on purpose outlive the rebuild of an adopted table, and the copy outranks their versions.
CREATE TABLE rates (id INT PRIMARY KEY, rate DOUBLE NOT NULL);
INSERT INTO rates VALUES (1,0.1),(3,3);
-- @clickhouse CREATE DATABASE app
-- @clickhouse CREATE TABLE app.rates (id Int32, rate Float32, _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id
-- @clickhouse INSERT INTO app.rates VALUES (1,0.1,2900000000000000001,0),(2,0.5,2900000000000000002,0),(3,0,18446744073709551615,0)
-- @config ignore_delete: true
-- @skip app.rates
-- @start
-- @expect SELECT id, rate, toTypeName(rate) FROM app.rates FINAL ORDER BY id => 1 0.1 Float64 2 0.5 Float64 3 3 Float64
