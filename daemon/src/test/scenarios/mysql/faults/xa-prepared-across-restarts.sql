-- A prepared transaction stays out of the replica until it commits, also if the daemon restarts meanwhile.
CREATE TABLE accounts (id INT PRIMARY KEY, balance INT);
CREATE TABLE cards (id INT PRIMARY KEY, account INT, FOREIGN KEY (account) REFERENCES accounts (id) ON DELETE CASCADE);
CREATE TABLE trail (note VARCHAR(10));
INSERT INTO accounts VALUES (1,10),(2,20),(3,30);
INSERT INTO cards VALUES (1,1),(2,2);
XA START 'early'; UPDATE accounts SET balance = 31 WHERE id = 3; XA END 'early'; XA PREPARE 'early';
-- @start
XA COMMIT 'early';
-- @sync
XA START 'late', 'branch', 7;
DELETE FROM accounts WHERE id = 1;
UPDATE accounts SET balance = 21 WHERE id = 2;
INSERT INTO trail VALUES ('moved');
XA END 'late', 'branch', 7;
XA PREPARE 'late', 'branch', 7;
-- @sync
-- @kill
-- @start
-- @clickhouse CREATE TABLE app.local_seen (id Int32, balance Nullable(Int32), _version UInt64) ORDER BY _version
-- @clickhouse CREATE MATERIALIZED VIEW app.local_view TO app.local_seen AS SELECT id, balance, _version FROM app.accounts
-- @stop
XA COMMIT 'late', 'branch', 7;
-- Its rows are read from the source, where they have later values than the stream has come to.
CREATE TABLE later (id INT PRIMARY KEY);
UPDATE accounts SET balance = 22 WHERE id = 2;
UPDATE accounts SET balance = 23 WHERE id = 2;
-- @start
-- @expect SELECT groupArray(balance) FROM (SELECT * FROM app.local_seen WHERE id = 2 ORDER BY _version) => [22,23]
