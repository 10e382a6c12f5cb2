-- Filters, masks, merging and the commit time, which is that of the COMMIT and not of the transaction's start.
CREATE TABLE orders_1 (id INT PRIMARY KEY, town VARCHAR(20), email VARCHAR(64), doc JSON);
CREATE TABLE orders_2 LIKE orders_1;
INSERT INTO orders_1 VALUES (1, 'Åre', 'hidden-ann', '["hidden-"]'), (2, 'hidden-town', NULL, NULL);
-- @config databases.app.tables.orders_*.merge_into: sales.orders
-- @config databases.sales.tables.orders.where: town IN ('are', 'åre')
-- @config column.mask.hash.v2.SHA-256.with.salt.pepper: sales.orders.email
-- @config column.mask.with.2.chars: sales.orders.doc
-- @config commit.time.column: _committed_at
-- @skip app.orders_1
-- @skip app.orders_2
-- @start
-- @expect SELECT count() FROM lockstep.state FINAL WHERE JSONLength(value, 'debts') > 0 => 0
SET timestamp = 1700000000;
BEGIN;
INSERT INTO orders_2 VALUES (1, 'ARE', 'hidden-ann', '["hidden-"]'), (2, 'hidden-town', NULL, NULL);
SET timestamp = 1700000100;
COMMIT;
-- @expect SELECT email = lower(hex(SHA256('pepperhidden-ann'))), doc, toUnixTimestamp(_committed_at) FROM sales.orders FINAL ORDER BY _source => 1 ** \N 1 ** 1700000100
-- @run verify => 0
-- @nowhere hidden-
