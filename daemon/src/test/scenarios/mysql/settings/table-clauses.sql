-- A sorting key that would merge rows gets the source's key appended. The clauses outlive a rebuild.
CREATE TABLE events (id INT PRIMARY KEY, kind VARCHAR(8), day DATE NOT NULL);
INSERT INTO events VALUES (1,'a','2026-01-31'),(2,'a','2026-01-31'),(3,NULL,'2026-02-01');
-- @config databases.app.tables.events.primary_key: kind, toYear(day)
-- @config databases.app.tables.events.partition_by: toYYYYMM(day)
-- @config databases.app.tables.events.settings: index_granularity = 4096
-- @start
UPDATE events SET kind = NULL, day = '2027-03-01' WHERE id = 1;
SET binlog_row_image = MINIMAL;
UPDATE events SET kind = 'b' WHERE id = 3;
DELETE FROM events WHERE id = 2;
-- @sync
ALTER TABLE events MODIFY id BIGINT;
INSERT INTO events VALUES (5000000000,'a','2026-01-01');
-- @sync
-- @expect SELECT sorting_key, partition_key, engine_full LIKE '%index_granularity = 4096%' FROM system.tables WHERE database = 'app' AND name = 'events' => kind, toYear(day), id toYYYYMM(day) 1
