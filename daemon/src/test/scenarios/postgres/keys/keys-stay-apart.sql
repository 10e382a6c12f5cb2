-- Two keys never become one: neither an infinity and the end of the range, nor two values with one nearest value.
-- @config on.unfit.value: nearest
-- @config ignore_delete: true
CREATE TABLE days (k date PRIMARY KEY, v int);
CREATE TABLE seconds (k timestamp(0) PRIMARY KEY, v int);
CREATE TABLE instants (k timestamptz PRIMARY KEY, v int);
CREATE TABLE lists (k date[] PRIMARY KEY, v int);
CREATE TABLE far (k date PRIMARY KEY, v int);
CREATE TABLE open (k date PRIMARY KEY, v int);
INSERT INTO days VALUES ('infinity', 1), ('-infinity', 2);
INSERT INTO seconds VALUES ('infinity', 1), ('9999-12-31 23:59:59', 2);
INSERT INTO instants VALUES ('infinity', 1), ('2024-05-06 07:08:09.5+00', 2);
INSERT INTO lists VALUES ('{infinity}', 1), ('{2299-12-31}', 2);
INSERT INTO far VALUES ('1000-01-01', 1), ('1001-01-01', 2);
INSERT INTO open VALUES ('infinity', 1), ('-infinity', 2);
-- @skip app.lists
-- @start
INSERT INTO days VALUES ('2299-12-31', 4), ('1900-01-01', 8);
INSERT INTO instants VALUES ('9999-12-31 23:59:59.999999+00', 4);
-- @sync
-- @expect SELECT (SELECT sum(v) FROM app.days FINAL), (SELECT sum(v) FROM app.instants FINAL), (SELECT sum(v) FROM app.lists FINAL) => 15 7 3
-- @expect SELECT table, type FROM system.columns WHERE database = 'app' AND name = 'k' AND table IN ('open', 'seconds') AND type LIKE 'Date%' ORDER BY table FORMAT TSVRaw => open Date32 seconds DateTime64(6, 'UTC')
-- @run verify => 0
-- An infinity that is read from the replica is looked up in the source as one.
-- @clickhouse ALTER TABLE app.open UPDATE v = 9 WHERE 1 SETTINGS mutations_sync = 2
-- @run resync -t open --where v=9 => 0
-- @sync
-- @clickhouse ALTER TABLE app.open UPDATE v = 9 WHERE 1 SETTINGS mutations_sync = 2
-- @run repair -t open => 0
