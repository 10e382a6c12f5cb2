-- The database's display settings change no value, in the copy, in the stream or in an added column's default.
ALTER DATABASE app SET datestyle = 'SQL, DMY';
ALTER DATABASE app SET intervalstyle = 'sql_standard';
ALTER DATABASE app SET timezone = 'Asia/Kathmandu';
ALTER DATABASE app SET bytea_output = 'escape';
ALTER DATABASE app SET quote_all_identifiers = on;
ALTER DATABASE app SET default_transaction_isolation = 'serializable';
CREATE TABLE logs (day date PRIMARY KEY, wall timestamp, instant timestamptz, span interval, raw bytea, days date[], stay tstzrange);
INSERT INTO logs VALUES ('2024-03-04', '2024-05-06 07:08:09.1', '2024-07-08 09:10:11+02', '-1 day +2 hours', '\x005c41ff',
  '{2024-01-02}', '[2024-01-02 00:00+00,2024-02-01 00:00+00)');
-- @start
INSERT INTO logs SELECT day + 1, wall, instant, span, raw, days, stay FROM logs;
ALTER TABLE logs ADD seen timestamptz DEFAULT '2024-02-03 04:05:06+07', ADD seal bytea DEFAULT '\x00ff';
-- @sync
UPDATE logs SET day = '2024-12-01' WHERE day = '2024-03-04';
