-- No other row's key arrives during a slow copy that may not sweep, and no row that has left stays after a kill.
CREATE TABLE t (id text PRIMARY KEY, tenant int NOT NULL);
INSERT INTO t SELECT 'k' || lpad(n::text, 2, '0'), 7 FROM generate_series(1, 24) n;
INSERT INTO t VALUES ('foreign-a', 8), ('foreign-b', 8);
-- @config databases.app.tables.t.where: tenant = 7
-- @config disable.drop.truncate: true
-- @config copy.rows.per.second: 8
-- @skip app.t
-- @launch
-- @expect SELECT count() > 0 FROM app.t => 1
UPDATE t SET tenant = tenant + 1 WHERE id ~ '[13579a]$';
DELETE FROM t WHERE id IN ('k24', 'foreign-b');
-- @sync
-- @kill
-- @config copy.rows.per.second: 1000
-- @start
-- @expect SELECT count() FROM lockstep.state FINAL WHERE JSONLength(value, 'debts') > 0 => 0
-- @expect SELECT count() FROM app.t FINAL => 11
-- @nowhere foreign-
