-- Tables move to names that are configured later, unless a filter would stay behind or the name is taken. Old and new tables join a merged one, whose views are checked.
CREATE SCHEMA shard_1;
CREATE SCHEMA shard_2;
CREATE TABLE shard_1.orders (id int PRIMARY KEY, cents int);
CREATE TABLE shard_2.orders (id int PRIMARY KEY, cents int);
CREATE TABLE a (id int PRIMARY KEY);
INSERT INTO shard_1.orders VALUES (1, 10), (2, 20);
INSERT INTO shard_2.orders VALUES (1, 100);
INSERT INTO a VALUES (1);
-- @start
-- @stop
-- @config databases.app.tables.shard_*.orders.merge_into: sales.orders
-- @config databases.sales.tables.orders.where: cents < 1000
-- @config databases.app.tables.a.name: other.first
-- @skip app.shard_1_orders
-- @skip app.shard_2_orders
-- @skip app.a
-- @start
-- @expect SELECT count(), sum(cents), uniqExact(_source) FROM sales.orders FINAL => 3 130 2
ALTER TABLE shard_2.orders ADD coupon text;
INSERT INTO shard_2.orders VALUES (2, 200, 'x'), (3, 5000, 'y');
TRUNCATE shard_1.orders;
INSERT INTO a VALUES (2);
-- @expect SELECT count(), sum(cents), count(coupon) FROM sales.orders FINAL => 2 300 1
-- @expect SELECT count(), (SELECT groupArray(name) FROM system.tables WHERE database = 'app') FROM other.first FINAL => 2 ['parity_mark']
-- @skip app.shard_3_orders
-- @clickhouse CREATE MATERIALIZED VIEW sales.refreshed REFRESH EVERY 1 DAY ENGINE = Memory AS SELECT id FROM sales.orders
-- @run check => 0
-- @clickhouse CREATE MATERIALIZED VIEW sales.starved ENGINE = Memory AS SELECT id FROM sales.orders
CREATE SCHEMA shard_3;
CREATE TABLE shard_3.orders (id int PRIMARY KEY, cents bigint);
INSERT INTO shard_3.orders VALUES (1, 1), (2, 5000);
-- @expect SELECT count(), sum(cents) FROM sales.orders FINAL => 3 301
-- @logged sales.starved gets no rows
-- @run check => 1
-- @run verify => 0
-- @run verify --table sales.orders => 0
-- @clickhouse DROP VIEW sales.starved
DROP SCHEMA shard_1, shard_3 CASCADE;
-- @expect SELECT count() FROM system.tables WHERE database = 'sales_shards' => 1
-- @stop
-- @config databases.app.tables.shard_*.orders.merge_into: sales.purchases
-- @run check => 1
-- @config databases.app.tables.shard_2.orders.name: sales.orders
-- @run check => 0
-- @config databases.app.tables.a.name: sales.orders
-- @run check => 1
-- @config databases.app.tables.a.name: other.first
-- @start
-- @expect SELECT count(), (SELECT engine IN ('Merge', 'View') FROM system.tables WHERE database = 'sales' AND name = 'orders') FROM sales.orders FINAL => 2 0
