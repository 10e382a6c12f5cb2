-- Tombstones, old versions and the trash all give up a deleted row, also where its key is the secret or came back.
CREATE TABLE people (email VARCHAR(40) PRIMARY KEY, note VARCHAR(40));
CREATE TABLE events (note VARCHAR(40));
CREATE TABLE gone (id INT PRIMARY KEY, note VARCHAR(40));
ALTER TABLE events REPLICA IDENTITY FULL;
INSERT INTO people VALUES ('erase-me-1', 'a'), ('back', 'erase-me-2'), ('stays', 'b');
INSERT INTO events VALUES ('erase-me-3'), ('stays');
INSERT INTO gone VALUES (1, 'erase-me-4');
-- @config trash.retention: 2s
-- @start
DELETE FROM people WHERE email <> 'stays';
DELETE FROM events WHERE note <> 'stays';
DROP TABLE gone;
-- @sync
INSERT INTO people VALUES ('back', 'c');
-- @nowhere erase-me
-- @kill
-- @start
