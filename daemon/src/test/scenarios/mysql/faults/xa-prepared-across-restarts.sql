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
XA COMMIT 'late', 'branch', 7;
