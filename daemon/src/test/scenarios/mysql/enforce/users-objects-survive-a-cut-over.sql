-- What a user added to a table stays with its name when an online migration puts another table in its place.
CREATE TABLE orders (id INT PRIMARY KEY, cents INT NOT NULL);
INSERT INTO orders VALUES (1,100),(2,200);
-- @start
-- @clickhouse ALTER TABLE app.orders ADD COLUMN local_double Int64 MATERIALIZED cents * 2, ADD INDEX local_by_cents cents TYPE minmax
-- @clickhouse CREATE TABLE app.local_seen (id Int64) ENGINE = MergeTree ORDER BY id
-- @clickhouse CREATE MATERIALIZED VIEW app.local_feed TO app.local_seen AS SELECT id FROM app.orders
CREATE TABLE _orders_gho LIKE orders;
ALTER TABLE _orders_gho ADD note VARCHAR(9) DEFAULT 'new';
INSERT INTO _orders_gho (id, cents) SELECT * FROM orders;
RENAME TABLE orders TO _orders_del, _orders_gho TO orders;
-- @sync
DROP TABLE _orders_del;
INSERT INTO orders VALUES (3,300,'after');
-- @sync
-- @expect SELECT local_double FROM app.orders FINAL ORDER BY id => 200 400 600
-- @expect SELECT table FROM system.data_skipping_indices WHERE database = 'app' => orders
-- @expect SELECT count() > 0 FROM app.local_seen WHERE id = 3 => 1
