-- Rows come and go with their filter, by the source's collation, also by an excluded or renamed column and with no key.
CREATE TABLE orders (id INT PRIMARY KEY, tenant INT, note VARCHAR(20));
CREATE TABLE shops (name VARCHAR(20) PRIMARY KEY, town VARCHAR(20));
CREATE TABLE events (tenant INT, note VARCHAR(20));
INSERT INTO orders VALUES (1, 7, 'a'), (2, 8, 'foreign-2'), (3, NULL, 'foreign-3'), (4, 7, 'd'), (5, 9, 'e');
INSERT INTO shops VALUES ('a', 'Åre'), ('foreign-b', 'Oslo');
INSERT INTO events VALUES (7, 'a'), (7, 'a'), (8, 'foreign-b');
-- @config databases.app.tables.orders.where: NOT Tenant <> 7
-- @config databases.app.tables.shops.where: town = 'are'
-- @config databases.app.tables.events.where: tenant = 7
-- @config column.exclude.list: app.events.tenant
-- @skip app.orders
-- @skip app.shops
-- @skip app.events
-- @start
INSERT INTO orders VALUES (6, 7, 'f'), (7, 8, 'foreign-7');
UPDATE orders SET tenant = 8, note = 'foreign-4' WHERE id = 4;
UPDATE orders SET tenant = 7 WHERE id = 5;
DELETE FROM orders WHERE id = 2;
INSERT INTO shops VALUES ('c', 'ARE'), ('d', 'Ärë'), ('foreign-e', 'Umeå');
INSERT INTO events VALUES (8, 'foreign-c'), (7, 'c'), (7, 'd');
UPDATE events SET tenant = 8 WHERE note = 'a' LIMIT 1;
-- @expect SELECT arraySort(groupArray(id)) FROM app.orders FINAL => [1,5,6]
-- @expect SELECT arraySort(groupArray(name)) FROM app.shops FINAL => ['a','c','d']
-- @expect SELECT * FROM (SELECT * EXCEPT '^_|is_deleted' FROM app.events FINAL) ORDER BY note => a c d
XA START 'x';
INSERT INTO shops VALUES ('foreign-x', 'Oslo');
XA END 'x';
XA PREPARE 'x';
-- @expect SELECT count() FROM lockstep.state FINAL WHERE key LIKE 'note/xa %' => 1
-- @nowhere foreign-
XA COMMIT 'x';
ALTER TABLE orders RENAME COLUMN tenant TO customer;
INSERT INTO orders VALUES (8, 7, 'h'), (9, 8, 'foreign-9');
INSERT INTO shops VALUES ('f', 'are');
ALTER TABLE shops MODIFY town VARCHAR(20) COLLATE utf8mb4_bin;
SET binlog_row_image = MINIMAL;
UPDATE orders SET customer = 8 WHERE id = 1;
DELETE FROM shops WHERE name = 'foreign-e';
-- @expect SELECT arraySort(groupArray(id)) FROM app.orders FINAL => [5,6,8]
-- @expect SELECT arraySort(groupArray(name)) FROM app.shops FINAL => ['f']
-- @clickhouse ALTER TABLE app.orders DELETE WHERE 1 SETTINGS mutations_sync = 1
-- @run repair => 0
-- @run verify => 0
-- @nowhere foreign-
