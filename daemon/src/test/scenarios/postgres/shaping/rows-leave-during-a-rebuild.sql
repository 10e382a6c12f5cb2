-- During a slow rebuild rows leave both tables, and the key of a row that never passed arrives nowhere.
CREATE TABLE t (id text PRIMARY KEY, tenant int NOT NULL);
INSERT INTO t SELECT 'k' || lpad(n::text, 2, '0'), 7 FROM generate_series(1, 40) n;
INSERT INTO t VALUES ('foreign-a', 8), ('foreign-b', 8);
CREATE TABLE sorted AS SELECT * FROM t WHERE id < 'k09';
ALTER TABLE sorted ADD PRIMARY KEY (id);
-- @config databases.app.tables.sorted.where: tenant = 7
-- @skip app.sorted
-- @config databases.app.tables.t.where: tenant = 7
-- @skip app.t
-- @start
-- @expect SELECT count() FROM app.t FINAL => 40
-- @stop
-- @config databases.app.tables.t.primary_key: (id, length(id))
-- @config databases.app.tables.sorted.primary_key: (tenant, id)
-- @clickhouse SYSTEM STOP MERGES lockstep.state
-- @config copy.rows.per.second: 10
-- @start
UPDATE t SET tenant = 8 WHERE id IN ('k01', 'k40');
UPDATE sorted SET tenant = 9 WHERE id IN ('k01', 'foreign-a');
UPDATE t SET tenant = 9 WHERE id = 'foreign-a';
DELETE FROM t WHERE id IN ('k20', 'foreign-b');
-- @sync
-- @expect SELECT count() FROM app.t FINAL => 37
-- @expect SELECT sorting_key FROM system.tables WHERE database = 'app' AND name = 't' => id, length(id)
-- @expect SELECT count() FROM app.t FINAL => 37
-- @expect SELECT count() FROM app.sorted FINAL => 7
-- @nowhere foreign-
