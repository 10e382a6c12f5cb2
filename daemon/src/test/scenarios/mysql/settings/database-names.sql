-- The map names the database, also for a table that is renamed later.
CREATE DATABASE shop;
CREATE TABLE shop.orders (id INT PRIMARY KEY);
INSERT INTO shop.orders VALUES (1);
-- @config database.include.list: app,shop
-- @config clickhouse.database.override.map: shop:store
-- @skip shop.orders
-- @skip shop.sales
-- @start
RENAME TABLE shop.orders TO shop.sales;
INSERT INTO shop.sales VALUES (2);
-- @expect SELECT id FROM store.sales FINAL ORDER BY id => 1 2
-- @expect EXISTS DATABASE shop => 0
