-- A table that is taken out of the publication, or a publication that is dropped, costs a copy and no row.
CREATE TABLE notes (id int PRIMARY KEY, body text);
INSERT INTO notes VALUES (1, 'one'), (2, 'two'), (3, 'three');
-- @start
BEGIN; ALTER PUBLICATION lockstep_parity DROP TABLE notes; DELETE FROM notes WHERE id = 1; COMMIT;
-- @sync
DROP PUBLICATION lockstep_parity;
UPDATE notes SET body = 'unpublished' WHERE id = 2;
-- @sync
DELETE FROM notes WHERE id = 3;
