-- A replica column that was made non-nullable, renamed or turned into an alias is put right, also just before DDL.
CREATE TABLE gauges (id INT PRIMARY KEY, level INT, place VARCHAR(9), unit VARCHAR(9));
INSERT INTO gauges VALUES (1,NULL,'a','m'),(2,2,'b',NULL);
-- @start
-- @clickhouse ALTER TABLE app.gauges MODIFY COLUMN level Int32 DEFAULT 0 SETTINGS mutations_sync = 2
INSERT INTO gauges VALUES (3,NULL,'c','m');
-- @sync
-- @clickhouse ALTER TABLE app.gauges RENAME COLUMN place TO local_place
ALTER TABLE gauges RENAME COLUMN place TO spot;
-- @sync
-- @stop
-- @clickhouse ALTER TABLE app.gauges DROP COLUMN unit
-- @clickhouse ALTER TABLE app.gauges ADD COLUMN unit Nullable(String) ALIAS 'ft'
-- @start
UPDATE gauges SET unit = 'cm' WHERE id = 2;
