-- Range partitions are created, truncated, detached and dropped without reading the table again.
CREATE TABLE events (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2024-02-01');
CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM ('2024-02-01') TO ('2024-03-01');
CREATE TABLE events_3 PARTITION OF events FOR VALUES FROM ('2024-03-01') TO ('2024-04-01');
CREATE TABLE events_4 PARTITION OF events FOR VALUES FROM ('2024-04-01') TO ('2024-05-01');
INSERT INTO events VALUES (1, '2024-01-31'), (2, '2024-02-01'), (3, '2024-03-31'), (4, '2024-04-01');
-- @start
-- @sleep 2
-- @clickhouse CREATE TABLE app.local_before ENGINE = MergeTree ORDER BY id AS SELECT id, _version FROM app.events FINAL
BEGIN;
CREATE TABLE events_5 PARTITION OF events FOR VALUES FROM ('2024-05-01') TO (MAXVALUE);
INSERT INTO events VALUES (5, '2024-05-01');
TRUNCATE events_2;
INSERT INTO events VALUES (6, '2024-02-29');
COMMIT;
DROP TABLE events_1;
ALTER TABLE events DETACH PARTITION events_3 CONCURRENTLY;
-- @sync
-- @sleep 2
-- @expect SELECT id FROM app.events FINAL WHERE (id, _version) GLOBAL IN app.local_before => 4
TRUNCATE events;
INSERT INTO events VALUES (7, '2024-04-04');
