-- An alias is added to new and existing tables, and follows its expression. A wildcard passes over other tables.
CREATE TABLE orders (id INT PRIMARY KEY, total DECIMAL(8,2) NOT NULL);
CREATE TABLE notes (id INT PRIMARY KEY);
INSERT INTO orders VALUES (1,2.5);
-- @skip app.orders
-- @skip app.refunds
-- @start
-- @stop
-- @config column_type_override.alias.app.*.total: Float64|toFloat64(total) * 2
-- @start
CREATE TABLE refunds (id INT PRIMARY KEY, total INT NOT NULL);
INSERT INTO refunds VALUES (1,4);
-- @expect SELECT total_float64_ FROM app.orders FINAL => 5
-- @expect SELECT total_float64_ FROM app.refunds FINAL => 8
-- @stop
-- @config column_type_override.alias.app.*.total: Float64|toFloat64(total) * 4
-- @start
-- @expect SELECT total_float64_ FROM app.orders FINAL => 10
