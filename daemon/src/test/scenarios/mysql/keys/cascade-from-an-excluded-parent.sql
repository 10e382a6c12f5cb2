-- Cascades arrive also from a parent that is not replicated, and between keys that differ in letter case.
CREATE TABLE regions (id INT PRIMARY KEY);
CREATE TABLE secrets (id INT PRIMARY KEY, region INT, FOREIGN KEY (region) REFERENCES regions (id) ON DELETE CASCADE);
CREATE TABLE shares (id INT PRIMARY KEY, secret INT, FOREIGN KEY (secret) REFERENCES secrets (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE tags (name VARCHAR(10) PRIMARY KEY);
CREATE TABLE uses (id INT PRIMARY KEY, tag VARCHAR(10), FOREIGN KEY (tag) REFERENCES tags (name) ON DELETE CASCADE);
INSERT INTO regions VALUES (1),(2);
INSERT INTO secrets VALUES (1,1),(2,2),(3,2);
INSERT INTO shares VALUES (1,1),(2,2),(3,3);
INSERT INTO tags VALUES ('Rose'),('iris');
INSERT INTO uses VALUES (1,'ROSÉ'),(2,'iris');
-- @config table.exclude.list: app.secrets
-- @skip app.secrets
-- @start
DELETE FROM regions WHERE id = 1;
DELETE FROM tags WHERE name = 'rose';
-- @sync
DELETE FROM secrets WHERE id = 2;
UPDATE secrets SET id = 30 WHERE id = 3;
