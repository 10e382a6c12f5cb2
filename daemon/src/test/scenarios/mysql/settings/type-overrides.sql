-- The most specific rule wins, also for a column that is added later. A nullable column stays nullable.
CREATE TABLE shops (id INT PRIMARY KEY, code VARCHAR(8) NOT NULL, country CHAR(2), size INT NOT NULL);
CREATE TABLE depots (id INT PRIMARY KEY, code VARCHAR(8) NOT NULL);
INSERT INTO shops VALUES (1,'ab',NULL,5);
INSERT INTO depots VALUES (1,'cd');
-- @config column_type_override.direct.*.*.code: LowCardinality(String)
-- @config column_type_override.direct.app.depots.code: FixedString(2)
-- @config column_type_override.direct.app.shops.s*: Int16
-- @config default_column_datatype_mapping.country: LowCardinality(String)
-- @config default_column_datatype_mapping.size: Int64
-- @start
ALTER TABLE shops ADD staff INT NOT NULL DEFAULT 3;
INSERT INTO shops VALUES (2,'ef','SE',6,4);
-- @expect SELECT type FROM system.columns WHERE database = 'app' AND table = 'shops' AND position BETWEEN 2 AND 5 ORDER BY position => LowCardinality(String) LowCardinality(Nullable(String)) Int16 Int16
-- @expect SELECT toTypeName(code) FROM app.depots LIMIT 1 => FixedString(2)
