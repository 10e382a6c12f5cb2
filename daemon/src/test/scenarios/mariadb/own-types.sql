-- MariaDB's own types and compressed columns arrive as it prints them: by copy, by stream and by refetch.
CREATE TABLE copied (u UUID PRIMARY KEY, four INET4, six INET6, doc JSON, packed TEXT COMPRESSED, y YEAR(2),
  short VARCHAR(255) COMPRESSED CHARSET latin1, g GEOMETRYCOLLECTION, n INT UNSIGNED, wide DECIMAL(60, 38), b BIT(64), f FLOAT(7, 4));
-- Vectors, and times after 2038, need a newer server than Debian 12's.
CREATE TABLE newer (id INT PRIMARY KEY /*M!110700 , v VECTOR(2) NOT NULL, VECTOR INDEX (v), t TIMESTAMP NULL */);
INSERT INTO newer VALUES (1 /*M!110700 , VEC_FromText('[1.5, 0]'), '2100-01-01' */);
INSERT INTO copied VALUES
  ('123e4567-e89b-12d3-a456-426655440000', '192.0.2.0', '2001:db8::1', '{"b": 1,  "a": 2}', REPEAT('abc', 400), 2005, REPEAT('é', 255),
    ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2))'), 4294967295, 1 / 3, ~0, 1.23456),
  ('0189f7c2-5b1e-7cc3-98c4-dc0c0c07398f', '0.0.0.0', '::ffff:192.0.2.1', '[1.10]', '', 1999, '', NULL, 0, 0, 0, 0),
  ('00000000-0000-0000-0000-000000000000', NULL, '::', NULL, 'short', NULL, 'x', NULL, NULL, NULL, NULL, NULL);
-- @start
INSERT INTO newer VALUES (2 /*M!110700 , VEC_FromText('[-2, 0]'), '2106-01-01' */);
ALTER TABLE newer ADD n INT /*M!110700 , ADD w VECTOR(3) NOT NULL */;
CREATE TABLE streamed LIKE copied;
INSERT INTO streamed SELECT * FROM copied;
SET GLOBAL binlog_row_metadata = FULL;
SET column_compression_zlib_wrap = ON;
CREATE TABLE keyless SELECT * FROM copied;
DELETE FROM keyless WHERE six = '::';
-- Every pattern of zero groups, with and without the mark of a mapped address.
CREATE TABLE addresses (a INET6 PRIMARY KEY);
INSERT INTO addresses SELECT UNHEX(REPLACE(REPLACE(LPAD(BIN(seq), 8, '0'), '0', '0000'), '1', word))
  FROM seq_1_to_255, (SELECT 'ffff' word UNION SELECT '0a00') words;
ALTER TABLE streamed ADD id UUID NOT NULL, ADD host INET6 DEFAULT '::1', MODIFY doc JSON, ADD c CHAR(2) COLLATE uca1400_ai_ci;
UPDATE newer SET n = id;
UPDATE streamed SET c = 'é', packed = REPEAT('é', 900);
-- @sync
-- @expect SELECT type FROM system.columns WHERE database = 'app' AND table = 'streamed' AND name = 'u' => UUID
SET binlog_row_image = MINIMAL;
UPDATE copied SET n = 7;
UPDATE addresses SET a = '1::2' WHERE a = '::ffff:0.0.0.0';
-- @sync
-- @nowhere does not fit
-- @run verify => 0
