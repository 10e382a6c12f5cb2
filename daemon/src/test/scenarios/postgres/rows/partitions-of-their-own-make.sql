-- Partitions may order their columns otherwise, and have a replica identity of their own or none.
CREATE TABLE keyed (id int PRIMARY KEY, a text, b text) PARTITION BY RANGE (id);
CREATE TABLE keyed_low (b text, gone int, a text, id int NOT NULL);
ALTER TABLE keyed_low DROP gone;
ALTER TABLE keyed ATTACH PARTITION keyed_low FOR VALUES FROM (0) TO (10);
CREATE TABLE keyed_high PARTITION OF keyed FOR VALUES FROM (10) TO (20);
CREATE TABLE loose (zone int, note text) PARTITION BY LIST (zone);
CREATE TABLE loose_1 PARTITION OF loose FOR VALUES IN (1);
ALTER TABLE loose_1 REPLICA IDENTITY FULL;
INSERT INTO keyed VALUES (1, 'a1', 'b1'), (11, 'a11', 'b11');
INSERT INTO loose VALUES (1, 'twice'), (1, 'twice');
-- @start
INSERT INTO keyed VALUES (2, 'a2', 'b2'); UPDATE keyed SET id = 3 WHERE id = 11; UPDATE keyed SET a = 'edited' WHERE id = 1;
UPDATE loose SET note = 'both';
-- @sync
CREATE TABLE loose_2 PARTITION OF loose FOR VALUES IN (2);
INSERT INTO loose VALUES (2, 'new'); UPDATE loose SET note = 'no identity here' WHERE zone = 2;
ALTER TABLE keyed RENAME a TO swap; ALTER TABLE keyed RENAME b TO a; ALTER TABLE keyed RENAME swap TO b;
UPDATE keyed SET a = 'after the swap' WHERE id = 2;
-- @sync
DELETE FROM loose WHERE zone = 1;
