-- Generated columns are right in a table with no key, and in the key itself.
CREATE TABLE tiles (side int, area int GENERATED ALWAYS AS (side * side) STORED);
ALTER TABLE tiles REPLICA IDENTITY FULL;
CREATE TABLE users (name text NOT NULL, login text GENERATED ALWAYS AS (lower(name)) STORED PRIMARY KEY);
INSERT INTO tiles VALUES (1), (1), (2);
INSERT INTO users VALUES ('Ann'), ('Bo');
-- @start
INSERT INTO tiles VALUES (3); UPDATE tiles SET side = 4 WHERE side = 2;
INSERT INTO users VALUES ('Cy'); UPDATE users SET name = 'Anna' WHERE name = 'Ann'; DELETE FROM users WHERE name = 'Bo';
