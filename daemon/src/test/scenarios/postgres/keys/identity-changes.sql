-- A table stays equal, and writable, while its replica identity goes through every setting.
CREATE TABLE seats (id int PRIMARY KEY, code text NOT NULL UNIQUE, guest text);
INSERT INTO seats SELECT i, 'c' || i, 'guest ' || i FROM generate_series(1, 9) i;
-- @start
ALTER TABLE seats REPLICA IDENTITY FULL;
UPDATE seats SET id = 10 WHERE id = 1; DELETE FROM seats WHERE id = 2;
-- @sync
ALTER TABLE seats REPLICA IDENTITY USING INDEX seats_code_key;
UPDATE seats SET id = 30, code = 'moved' WHERE id = 3; DELETE FROM seats WHERE id = 4;
-- @sync
ALTER TABLE seats REPLICA IDENTITY NOTHING;
INSERT INTO seats VALUES (11, 'c11', 'late');
-- @sync
UPDATE seats SET guest = 'unseen' WHERE id = 5; DELETE FROM seats WHERE id = 6;
ALTER TABLE seats REPLICA IDENTITY DEFAULT;
UPDATE seats SET guest = 'at once' WHERE id = 7;
-- @sync
-- @stop
ALTER TABLE seats REPLICA IDENTITY USING INDEX seats_code_key;
DELETE FROM seats WHERE id = 8;
ALTER TABLE seats REPLICA IDENTITY DEFAULT;
-- @start
