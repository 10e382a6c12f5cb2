-- An inheritance parent has its own rows only, and a child with no key stays writable through it.
CREATE TABLE animals (id int PRIMARY KEY, name text);
CREATE TABLE birds (span int, PRIMARY KEY (id)) INHERITS (animals);
CREATE TABLE fish (depth int) INHERITS (animals);
INSERT INTO animals VALUES (1, 'ox'); INSERT INTO birds VALUES (1, 'owl', 90), (2, 'tit', 20); INSERT INTO fish VALUES (3, 'cod', 200);
-- @start
UPDATE animals SET name = upper(name);
ALTER TABLE animals ADD legs int DEFAULT 2;
DELETE FROM animals WHERE id = 2;
-- @sync
TRUNCATE ONLY animals;
ALTER TABLE birds NO INHERIT animals;
INSERT INTO birds VALUES (4, 'jay', 50, 2);
