-- VACUUM FULL, CLUSTER, REINDEX, grants and new defaults do not read the table again.
CREATE TABLE ledger (id int PRIMARY KEY, cents int NOT NULL);
INSERT INTO ledger VALUES (1, 10), (2, 20);
-- @start
ALTER TABLE ledger ADD grade int DEFAULT 7;
-- @sync
-- @sleep 2
-- @clickhouse CREATE TABLE app.local_before ENGINE = MergeTree ORDER BY id AS SELECT id, _version FROM app.ledger FINAL
VACUUM FULL ledger;
CLUSTER ledger USING ledger_pkey;
REINDEX TABLE CONCURRENTLY ledger;
ANALYZE ledger;
-- @sleep 2
GRANT SELECT (cents) ON ledger TO PUBLIC;
ALTER TABLE ledger ALTER grade SET DEFAULT 8;
INSERT INTO ledger VALUES (3, 30);
-- @sync
-- @sleep 2
-- @expect SELECT count() FROM app.ledger FINAL WHERE (id, _version) GLOBAL IN app.local_before => 2
