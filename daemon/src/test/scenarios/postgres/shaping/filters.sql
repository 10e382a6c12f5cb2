-- Rows come and go with their filter though the log has no old values, and not even the key of another row arrives.
CREATE TABLE orders (id text PRIMARY KEY, tenant int, body text);
ALTER TABLE orders ALTER body SET STORAGE EXTERNAL;
CREATE TABLE shops (id int PRIMARY KEY, tags jsonb, note text);
CREATE TABLE events (tenant int, note text);
ALTER TABLE events REPLICA IDENTITY FULL;
INSERT INTO orders VALUES ('a', 7, 'a'), ('foreign-b', 8, 'b'), ('foreign-c', NULL, 'c'), ('d', 7, 'd'), ('e', 9, repeat('e', 9000));
INSERT INTO shops VALUES (1, '{"open": true}', 'a'), (2, '{}', 'foreign-b');
INSERT INTO events VALUES (7, 'a'), (7, 'a'), (8, 'foreign-b');
-- @config databases.app.tables.orders.where: tenant IN (7, 70)
-- @config databases.app.tables.shops.where: tags @> '{"open": true}'
-- @config databases.app.tables.events.where: tenant = 7
-- @config column.exclude.list: public.events.tenant
-- @skip app.orders
-- @skip app.shops
-- @skip app.events
-- @start
-- @run verify => 0
INSERT INTO orders VALUES ('f', 7, 'f'), ('foreign-g', 8, 'g');
UPDATE orders SET tenant = 8, body = 'foreign-d' WHERE id = 'd';
UPDATE orders SET tenant = 7 WHERE id = 'e';
UPDATE orders SET tenant = 9 WHERE id = 'foreign-c';
UPDATE orders SET id = 'h', tenant = 70 WHERE id = 'foreign-g';
DELETE FROM orders WHERE id IN ('a', 'foreign-b');
INSERT INTO shops VALUES (3, '{"open": true, "x": 1}', 'c'), (4, '{"open": false}', 'foreign-d');
UPDATE shops SET tags = NULL, note = 'foreign-a' WHERE id = 1;
INSERT INTO events VALUES (8, 'foreign-c'), (7, 'c');
DELETE FROM events WHERE note = 'a' OR tenant = 8;
-- @expect SELECT arraySort(groupArray(id)) FROM app.orders FINAL => ['e','f','h']
-- @expect SELECT id FROM app.shops FINAL => 3
-- @expect SELECT * EXCEPT '^_|is_deleted' FROM app.events FINAL => c
-- @nowhere foreign-
ALTER TABLE orders RENAME tenant TO customer;
-- @sync
-- @kill
INSERT INTO orders VALUES ('i', 7, 'i'), ('j', 8, 'foreign-j');
-- @start
-- @expect SELECT arraySort(groupArray(id)) FROM app.orders FINAL => ['e','f','h','i']
-- @clickhouse ALTER TABLE app.orders DELETE WHERE 1 SETTINGS mutations_sync = 1
-- @run repair => 0
-- @run verify => 0
-- @nowhere foreign-
