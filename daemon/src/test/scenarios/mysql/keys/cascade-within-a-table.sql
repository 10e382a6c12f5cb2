-- Deleting a node removes or orphans its descendants, in a table that refers to itself and in two that refer to each other.
CREATE TABLE nodes (id INT PRIMARY KEY, parent INT, mentor INT,
  FOREIGN KEY (parent) REFERENCES nodes (id) ON DELETE CASCADE, FOREIGN KEY (mentor) REFERENCES nodes (id) ON DELETE SET NULL);
INSERT INTO nodes VALUES (1,NULL,NULL),(2,1,NULL),(3,2,NULL),(4,3,NULL),(5,4,NULL),(6,5,1),(7,6,NULL),(8,7,NULL),(20,NULL,8),(21,20,3),(30,30,30);
CREATE TABLE hens (id INT PRIMARY KEY, egg INT);
CREATE TABLE eggs (id INT PRIMARY KEY, hen INT, FOREIGN KEY (hen) REFERENCES hens (id) ON DELETE CASCADE);
INSERT INTO hens VALUES (1,NULL),(2,1),(3,2),(4,NULL);
INSERT INTO eggs VALUES (1,1),(2,2),(3,3),(4,4);
ALTER TABLE hens ADD FOREIGN KEY (egg) REFERENCES eggs (id) ON DELETE CASCADE;
-- @start
DELETE FROM nodes WHERE id = 6;
DELETE FROM hens WHERE id = 1;
-- @sync
BEGIN;
DELETE FROM nodes WHERE id = 2;
INSERT INTO nodes VALUES (3,1,NULL),(5,3,NULL);
DELETE FROM nodes WHERE id = 30;
COMMIT;
-- @sync
-- @stop
INSERT INTO nodes VALUES (9,5,NULL),(22,21,9);
DELETE FROM nodes WHERE id = 1;
INSERT INTO nodes VALUES (1,20,NULL);
-- @start
