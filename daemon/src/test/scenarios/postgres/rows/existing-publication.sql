-- A publication that exists is used as it is, also one that hides partitions and truncates.
CREATE TABLE visits (id int PRIMARY KEY, page text) PARTITION BY RANGE (id);
CREATE TABLE visits_low PARTITION OF visits FOR VALUES FROM (0) TO (10);
CREATE TABLE visits_high PARTITION OF visits FOR VALUES FROM (10) TO (20);
CREATE TABLE notes (id int PRIMARY KEY);
INSERT INTO visits VALUES (1, 'a'), (11, 'b'); INSERT INTO notes VALUES (1);
CREATE PUBLICATION "Their's" FOR ALL TABLES WITH (publish = 'insert, update, delete', publish_via_partition_root);
-- @config publication.name: Their's
-- @start
UPDATE visits SET id = 12 WHERE id = 1;
CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1), (2); DELETE FROM later WHERE id = 1;
-- @sync
INSERT INTO visits VALUES (2, 'c'); TRUNCATE visits_high, notes;
DO $$ BEGIN ASSERT (SELECT count(*) FROM pg_publication) = 1, 'a publication was created'; END $$;
