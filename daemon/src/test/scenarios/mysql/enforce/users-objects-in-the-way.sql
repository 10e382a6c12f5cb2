-- A column that a user's index or view needs is not dropped from under it: Lockstep names it and goes on once it is gone.
CREATE TABLE bills (id INT PRIMARY KEY, fax INT, telex INT);
INSERT INTO bills VALUES (1,1,1);
-- @start
-- @clickhouse ALTER TABLE app.bills ADD INDEX local_by_fax fax TYPE minmax
-- @clickhouse CREATE TABLE app.local_seen (telex Nullable(Int32)) ENGINE = Null
-- @clickhouse CREATE MATERIALIZED VIEW app.local_telexes TO app.local_seen AS SELECT telex FROM app.bills
ALTER TABLE bills DROP fax;
INSERT INTO bills VALUES (2,2);
-- @logged fax.*local_by_fax
-- @clickhouse ALTER TABLE app.bills DROP INDEX local_by_fax
-- @run resume => 0
-- @sync
ALTER TABLE bills DROP telex;
INSERT INTO bills VALUES (3);
-- @logged local_telexes
-- @clickhouse DROP VIEW app.local_telexes
-- @run resume => 0
