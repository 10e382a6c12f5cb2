-- A cascade is followed under the names and rules of its own moment, also where DDL comes right behind it.
CREATE TABLE owners (id INT PRIMARY KEY);
CREATE TABLE pets (id INT PRIMARY KEY, owner INT, CONSTRAINT owned FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE CASCADE);
INSERT INTO owners VALUES (1),(2),(3),(4),(5),(6);
INSERT INTO pets VALUES (1,1),(2,2),(3,3),(4,4),(5,5),(6,6),(7,NULL);
-- @start
RENAME TABLE owners TO people;
ALTER TABLE people RENAME COLUMN id TO person;
DELETE FROM people WHERE person = 1;
-- @sync
-- @stop
DELETE FROM people WHERE person = 2;
ALTER TABLE pets RENAME COLUMN owner TO keeper;
DELETE FROM people WHERE person = 3;
RENAME TABLE pets TO animals;
-- @start
ALTER TABLE animals DROP FOREIGN KEY owned;
ALTER TABLE animals ADD FOREIGN KEY (keeper) REFERENCES people (person) ON DELETE SET NULL;
DELETE FROM people WHERE person = 4;
-- @sync
SET SESSION foreign_key_checks = 0;
DROP TABLE people;
CREATE TABLE people (person INT PRIMARY KEY);
INSERT INTO people VALUES (5),(6);
SET SESSION foreign_key_checks = 1;
DELETE FROM people WHERE person = 5;
-- @sync
DELETE FROM people WHERE person = 6;
ALTER TABLE animals DROP FOREIGN KEY animals_ibfk_1;
