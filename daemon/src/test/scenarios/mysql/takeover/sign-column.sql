-- The older layout tells deleted rows by a sign, which its readers filter on.
CREATE TABLE loans (id INT PRIMARY KEY, amount INT);
INSERT INTO loans VALUES (1,10),(2,20),(3,30);
-- @clickhouse CREATE DATABASE app
-- @clickhouse CREATE TABLE app.loans (id Int32, amount Nullable(Int32), _sign Int8, _version UInt64) ENGINE = ReplacingMergeTree(_version) ORDER BY id
-- @clickhouse INSERT INTO app.loans VALUES (1,10,1,2600000000000000001),(2,20,1,2600000000000000002),(9,90,1,5)
-- @skip app.loans
-- @start
DELETE FROM loans WHERE id = 2;
UPDATE loans SET id = 4 WHERE id = 3;
ALTER TABLE loans ADD note VARCHAR(5) DEFAULT 'n';
-- @expect SELECT id, _sign FROM app.loans FINAL ORDER BY id => 1 1 2 -1 3 -1 4 1 9 -1
-- @expect SELECT any(note) FROM app.loans FINAL WHERE id = 1 => n
-- @expect SELECT engine_full LIKE 'ReplacingMergeTree(\_version) %' FROM system.tables WHERE database = 'app' AND name = 'loans' => 1
-- @run verify => 0
