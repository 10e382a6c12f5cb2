-- A view that only shares a column's name is no obstacle. One that reads the column halts the change.
CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT);
CREATE TABLE u (id INT PRIMARY KEY, a INT);
-- @start
-- @clickhouse CREATE VIEW app.local_other AS SELECT t.id, u.a FROM app.t AS t JOIN app.u AS u ON t.id = u.id
-- @clickhouse CREATE VIEW app.local_reader AS SELECT id FROM app.t FINAL WHERE b > 0
ALTER TABLE t DROP a;
-- @sync
ALTER TABLE t RENAME COLUMN b TO c;
-- @logged Halted: .*column b of app.t.*view app.local_reader
-- @clickhouse DROP VIEW app.local_reader
-- @run resume => 0
