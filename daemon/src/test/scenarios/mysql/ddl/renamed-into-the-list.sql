-- A table that is renamed into the include list is copied, also when it has changed again before the rename is read.
CREATE TABLE orders (id INT PRIMARY KEY, total INT);
INSERT INTO orders VALUES (1,10),(2,20);
-- @config table.include.list: app.(orders|codes|twin|final|parity_mark)
-- @start
CREATE TABLE staging (id BIGINT PRIMARY KEY, total DECIMAL(8,2), tax INT);
INSERT INTO staging VALUES (1,10.5,1),(3,30,3);
RENAME TABLE orders TO staging_old, staging TO orders;
INSERT INTO orders VALUES (4,40,4);
DROP TABLE staging_old;
-- @sync
-- @stop
CREATE TABLE staging (code CHAR(2) PRIMARY KEY, a INT, b INT);
INSERT INTO staging VALUES ('x',1,2);
RENAME TABLE staging TO codes;
INSERT INTO codes VALUES ('y',3,4);
ALTER TABLE codes RENAME COLUMN a TO b, RENAME COLUMN b TO a;
CREATE TABLE twin LIKE codes;
INSERT INTO twin SELECT * FROM codes;
RENAME TABLE codes TO final;
ALTER TABLE final ADD c INT DEFAULT 5 FIRST;
UPDATE final SET a = 9 WHERE code = 'y';
-- @start
DELETE FROM final WHERE code = 'x';
INSERT INTO twin VALUES ('z',5,6);
