-- Tables take other names and move when those change. Shards read as one table, whatever each of them goes through.
CREATE DATABASE shard_1;
CREATE DATABASE shard_2;
CREATE TABLE shard_1.orders (id INT PRIMARY KEY, cents INT NOT NULL);
CREATE TABLE shard_2.orders LIKE shard_1.orders;
CREATE TABLE a (id INT PRIMARY KEY);
CREATE TABLE b (id INT PRIMARY KEY);
INSERT INTO shard_1.orders VALUES (1, 10), (2, 20);
INSERT INTO shard_2.orders VALUES (1, 100);
INSERT INTO a VALUES (1);
INSERT INTO b VALUES (2);
-- @config database.include.list: app,shard_1,shard_2,shard_3
-- @config databases.shard_*.tables.orders.merge_into: sales.orders
-- @config databases.app.tables.a.name: other.first
-- @config databases.app.tables.b.name: other.second
-- @skip shard_1.orders
-- @skip shard_2.orders
-- @skip shard_3.orders
-- @skip app.a
-- @skip app.b
-- @start
UPDATE shard_1.orders SET cents = 11 WHERE id = 1;
DELETE FROM shard_1.orders WHERE id = 2;
-- @expect SELECT _source, id, cents FROM sales.orders FINAL ORDER BY 1 => parity/shard_1.orders 1 11 parity/shard_2.orders 1 100
ALTER TABLE shard_2.orders ADD coupon INT NOT NULL DEFAULT 3, MODIFY cents BIGINT NOT NULL;
INSERT INTO shard_2.orders VALUES (2, 5000000000, 4);
-- @expect SELECT cents, coupon FROM sales.orders FINAL ORDER BY 1 => 11 \N 100 3 5000000000 4
-- @expect SELECT count() FROM sales.orders FINAL WHERE coupon IS NULL AND _source LIKE '%1.orders' => 1
ALTER TABLE shard_1.orders MODIFY cents BIGINT UNSIGNED NOT NULL;
-- @expect SELECT any(toTypeName(cents)), sum(cents) FROM sales.orders FINAL => Int128 5000000111
ALTER TABLE shard_1.orders ADD rate DECIMAL(18) DEFAULT 999999999999999999;
ALTER TABLE shard_2.orders ADD rate DECIMAL(5, 4) DEFAULT 0.25;
-- @expect SELECT sum(rate) FROM sales.orders FINAL => 999999999999999999.5
ALTER TABLE shard_1.orders DROP rate;
TRUNCATE shard_1.orders;
CREATE DATABASE shard_3;
CREATE TABLE shard_3.orders (id INT PRIMARY KEY, cents VARCHAR(9));
INSERT INTO shard_3.orders VALUES (1, 'free');
-- @expect SELECT cents FROM sales.orders FINAL ORDER BY 1 => 100 5000000000 free
DROP DATABASE shard_2;
-- @expect SELECT * EXCEPT '^_|is_deleted' FROM sales.orders FINAL => 1 free
-- @clickhouse INSERT INTO other.first (id, _version) VALUES (9, 1)
-- @stop
-- @config databases.app.tables.a.name: other.second
-- @config databases.app.tables.b.name: other.first
-- @config databases.shard_*.tables.orders.merge_into: sales.purchases
INSERT INTO a VALUES (3);
-- @start
-- @expect SELECT arraySort(groupArray(id)), (SELECT id FROM other.first FINAL) FROM other.second FINAL => [1,3,9] 2
-- @expect SELECT name, (SELECT count() FROM sales.purchases FINAL) FROM system.tables WHERE database = 'sales' => purchases 1
-- @run verify --table sales.purchases => 0
-- @run repair => 0
-- @run verify => 0
