-- A backfill of a table with a hashed key starts over when a column is dropped, and looks up no row by its hash.
CREATE TABLE logins (email VARCHAR(64) PRIMARY KEY, n INT, spare INT);
INSERT INTO logins WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 40) SELECT n, n, n FROM s;
-- @config column.mask.hash.v2.SHA-256.with.salt.pepper: logins.email
-- @skip app.logins
-- @start
-- @logged Copied app.logins
-- @stop
-- @config copy.rows.per.second: 20
ALTER TABLE logins ADD twice INT AS (n * 2) STORED;
-- @launch
-- @expect SELECT count(twice) > 0 FROM app.logins FINAL => 1
ALTER TABLE logins DROP spare;
-- @logged Copied app.logins: 40 rows in .* s \(the source computed
-- @expect SELECT count(), sum(twice) FROM app.logins FINAL => 40 1640
