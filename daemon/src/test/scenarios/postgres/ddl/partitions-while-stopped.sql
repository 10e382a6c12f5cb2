-- A partition that is filled apart and attached, or changed while detached, or truncated, shows in its table.
CREATE TABLE sales (id int, zone int, sum int, PRIMARY KEY (id, zone)) PARTITION BY LIST (zone);
CREATE TABLE sales_1 PARTITION OF sales FOR VALUES IN (1);
CREATE TABLE sales_2 PARTITION OF sales FOR VALUES IN (2);
INSERT INTO sales VALUES (1, 1, 10), (2, 2, 20), (3, 2, 30);
-- @start
BEGIN;
CREATE TABLE sales_3 (LIKE sales INCLUDING ALL);
INSERT INTO sales_3 VALUES (4, 3, 40);
ALTER TABLE sales ATTACH PARTITION sales_3 FOR VALUES IN (3);
COMMIT;
-- @sync
-- @stop
ALTER TABLE sales DETACH PARTITION sales_2;
UPDATE sales_2 SET sum = 0 WHERE id = 2;
ALTER TABLE sales ATTACH PARTITION sales_2 FOR VALUES IN (2);
-- @start
TRUNCATE sales_1;
INSERT INTO sales VALUES (5, 1, 50);
