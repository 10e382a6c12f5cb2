-- Deleted rows that the replica keeps get a later filter or mask too, and so does an earlier copy of them in the trash.
CREATE TABLE orders (id INT PRIMARY KEY, tenant INT, email VARCHAR(64));
CREATE TABLE logins (email VARCHAR(64) PRIMARY KEY, n INT);
CREATE TABLE visits (email VARCHAR(64), n INT);
CREATE TABLE rekeyed (id INT PRIMARY KEY, n INT NOT NULL, email VARCHAR(64));
CREATE TABLE unmasked (email VARCHAR(64) PRIMARY KEY);
INSERT INTO orders VALUES (1, 7, 'hidden-1'), (2, 7, 'hidden-2'), (3, 8, 'hidden-3'), (4, 7, 'hidden-4');
INSERT INTO logins VALUES ('hidden-1', 1), ('hidden-2', 2);
INSERT INTO visits VALUES ('hidden-1', 1), ('hidden-2', 2);
INSERT INTO rekeyed VALUES (1, 1, 'hidden-1');
INSERT INTO unmasked VALUES ('ann');
-- @config ignore_delete: true
-- @config column.mask.hash.v2.SHA-256.with.salt.pepper: unmasked.email
-- @skip app.unmasked
-- @start
ALTER TABLE rekeyed DROP PRIMARY KEY, ADD PRIMARY KEY (n);
UPDATE orders SET tenant = 8 WHERE id = 4;
-- @sync
-- @skip app.orders
-- @skip app.logins
-- @skip app.visits
-- @skip app.rekeyed
DELETE FROM orders WHERE id IN (2, 3);
DELETE FROM logins WHERE n = 2;
DELETE FROM visits WHERE n = 2;
-- @sync
-- @stop
-- @config column.mask.hash.v2.SHA-256.with.salt.pepper: (orders|logins|visits|rekeyed).email
-- @config databases.app.tables.orders.where: tenant = 7
-- @start
-- @nowhere hidden-
-- @expect SELECT id, email = lower(hex(SHA256('pepperhidden-' || toString(id)))) FROM app.orders FINAL ORDER BY id => 1 1 2 1
-- @expect SELECT n, email = lower(hex(SHA256('pepperhidden-' || toString(n)))) FROM merge('app', 'logins|visits') FINAL ORDER BY n => 1 1 1 1 2 1 2 1
-- @expect SELECT email FROM app.unmasked FINAL => ann
-- @expect SELECT id, n FROM merge('lockstep_trash', 'rekeyed_kept') => 1 1
-- @run verify => 0
