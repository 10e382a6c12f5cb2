-- The next table of a name inherits the user's additions, however it comes there. What no longer fits halts nothing.
CREATE TABLE a (id INT PRIMARY KEY, cents INT NOT NULL, at DATETIME NOT NULL);
CREATE TABLE b (id INT PRIMARY KEY, cents INT NOT NULL);
CREATE TABLE c (id INT PRIMARY KEY, cents INT NOT NULL);
-- @start
-- @clickhouse ALTER TABLE app.a MODIFY TTL toDateTime(at) + INTERVAL 50 YEAR
-- @clickhouse ALTER TABLE app.b ADD COLUMN local_euros Float64 MATERIALIZED cents / 100
-- @clickhouse ALTER TABLE app.c ADD COLUMN local_euros Float64 MATERIALIZED cents / 100
-- @clickhouse CREATE VIEW app.local_total AS SELECT sum(local_euros) FROM app.b FINAL
DROP TABLE a, b, c;
-- @logged WARN .*view app.local_total reads app.b
-- @kill
-- @start
CREATE TABLE a (id INT PRIMARY KEY, cents INT NOT NULL, at DATETIME NOT NULL);
CREATE TABLE restored (id INT PRIMARY KEY, cents INT NOT NULL);
INSERT INTO restored VALUES (1, 250);
RENAME TABLE restored TO b;
CREATE TABLE c (id INT PRIMARY KEY);
-- @expect SELECT engine_full LIKE '%toIntervalYear(50)%' FROM system.tables WHERE database = 'app' AND name = 'a' => 1
-- @expect SELECT * FROM app.local_total => 2.5
-- @logged WARN .*What you added to app.c .*local_euros
