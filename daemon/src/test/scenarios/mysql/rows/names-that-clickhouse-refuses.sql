-- Tables whose names are too long for a file, and columns named like ClickHouse's own, arrive under other names.
-- @config trash.retention: 2s
CREATE TABLE `остатки_товаров_на_складах_по_месяцам_и_поставщикам` (id INT PRIMARY KEY, n INT);
CREATE TABLE t (_block_number INT PRIMARY KEY, _row_exists INT, _row_exists_in_source INT);
CREATE TABLE keyless (_block_offset INT, n INT);
INSERT INTO `остатки_товаров_на_складах_по_месяцам_и_поставщикам` VALUES (1, 40);
INSERT INTO t VALUES (1, 0, 10), (2, 0, 20), (3, 0, 30);
INSERT INTO keyless VALUES (5, 1), (6, 2);
-- @skip app.остатки_товаров_на_складах_по_месяцам_и_поставщикам
-- @skip app.остатки_товаров_на_складах_по_месяцам__bc09c4f3
-- @skip app.остатки_товаров_на_складах_по_месяцам_и_поставщикам_2
-- @skip app.остатки_товаров_на_складах_по_месяцам__62f24814
-- @skip app.t
-- @skip app.keyless
-- @start
CREATE TABLE `остатки_товаров_на_складах_по_месяцам_и_поставщикам_2` (id INT PRIMARY KEY);
INSERT INTO `остатки_товаров_на_складах_по_месяцам_и_поставщикам` VALUES (2, 2);
ALTER TABLE `остатки_товаров_на_складах_по_месяцам_и_поставщикам` MODIFY id BIGINT;
DELETE FROM t WHERE _block_number = 2;
ALTER TABLE t ADD _block_offset INT DEFAULT 7, RENAME COLUMN _row_exists TO plain;
ALTER TABLE t RENAME COLUMN plain TO _row_exists;
DELETE FROM keyless WHERE n = 1;
-- @expect SELECT sum(n), any(toTypeName(id)) FROM app.`остатки_товаров_на_складах_по_месяцам__bc09c4f3` FINAL => 42 Int64
-- @expect SELECT count() FROM app.`остатки_товаров_на_складах_по_месяцам__62f24814` => 0
-- @expect SELECT sum(_block_offset_in_source) FROM app.keyless FINAL => 6
-- Without FINAL, so the deleted row must have been erased.
-- @expect SELECT count(), sum(_block_number_in_source), sum(_row_exists_in_source), sum(_row_exists_in_source_in_source), sum(_block_offset_in_source) FROM app.t => 2 4 0 40 14
-- @stop
DROP TABLE `остатки_товаров_на_складах_по_месяцам_и_поставщикам_2`;
-- @start
-- @expect EXISTS TABLE app.`остатки_товаров_на_складах_по_месяцам__62f24814` => 0
-- @clickhouse INSERT INTO app.t (_block_number_in_source, _version) VALUES (900, 1)
-- @run resync --table app.t --where _block_number=900 => 0
-- @run verify => 0
