-- Each is rebuilt with a warning, keeps what is the user's own, and leaves the old table in the trash.
CREATE TABLE unsorted (id INT PRIMARY KEY, n INT);
CREATE TABLE keyless (n INT);
CREATE TABLE stuck (id INT PRIMARY KEY, n INT);
CREATE TABLE narrow (id INT PRIMARY KEY, ratio DOUBLE, big BIGINT UNSIGNED);
INSERT INTO unsorted VALUES (1,1),(2,2);
INSERT INTO keyless VALUES (1),(1),(2);
INSERT INTO stuck VALUES (1,1);
INSERT INTO narrow VALUES (1,0.1,18446744073709551615);
-- @clickhouse CREATE DATABASE app
-- @clickhouse CREATE TABLE app.unsorted (id Int32, n Nullable(Int32), _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY tuple() SETTINGS allow_suspicious_primary_key = 1
-- @clickhouse CREATE TABLE app.keyless (n Nullable(Int32), _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY tuple() SETTINGS allow_suspicious_primary_key = 1
-- @clickhouse CREATE TABLE app.stuck (id Int32, n Nullable(Int32), _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id
-- @clickhouse INSERT INTO app.stuck VALUES (1,0,18446744073709551615,0)
-- @clickhouse CREATE TABLE app.narrow (id Int32, ratio Nullable(Float32), big Nullable(Int64), local_twice Int64 MATERIALIZED id * 2, _version UInt64, _sign UInt8) ENGINE = ReplacingMergeTree(_version, _sign) PARTITION BY id % 2 PRIMARY KEY id ORDER BY id
-- @run check => 0
-- @start
UPDATE stuck SET n = 2;
-- @logged WARN .*unsorted.*sorting key
-- @logged WARN .*stuck.*18446744073709551615
-- @logged WARN .*narrow.*Float32
-- @expect SELECT local_twice, _sign, _partition_id FROM app.narrow FINAL => 2 0 1
-- @expect SELECT count() FROM system.tables WHERE database = 'lockstep_trash' => 4
