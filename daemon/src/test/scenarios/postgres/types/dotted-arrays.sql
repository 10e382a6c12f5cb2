-- Arrays named a, a.b and a.c are no Nested column: their lengths differ, also in an older table and after DDL.
CREATE TABLE t (id int PRIMARY KEY, "tags.names" text[], "tags.scores" int[], n int, "n.null" int);
CREATE TABLE grows (id int PRIMARY KEY, a int[]);
CREATE TABLE older (id int PRIMARY KEY, "a.b" int[], "a.c" int[]);
INSERT INTO t VALUES (1, '{a,b}', '{1}', NULL, 5);
INSERT INTO grows VALUES (1, '{1,2}');
INSERT INTO older VALUES (1, '{1,2}', '{}');
-- @config databases.app.tables.t.settings: min_bytes_for_wide_part = 0
-- @clickhouse CREATE DATABASE IF NOT EXISTS app
-- @clickhouse CREATE TABLE app.older (id Int32, `a.b` Array(Nullable(Int32)), `a.c` Array(Nullable(Int32)), _version UInt64, is_deleted UInt8) ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id
-- @start
INSERT INTO t VALUES (2, '{}', '{1,2,3}', 4, NULL), (3, '{c}', NULL, 1, 1);
DELETE FROM t WHERE id = 3;
ALTER TABLE grows ADD "a.b" int[] DEFAULT '{7}';
INSERT INTO grows VALUES (2, '{}', '{1,2,3}');
-- @sync
-- @clickhouse OPTIMIZE TABLE app.t FINAL
-- @run verify => 0
