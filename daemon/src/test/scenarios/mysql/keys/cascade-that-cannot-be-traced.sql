-- Cascades arrive where children spell the key differently, and from a parent or through a table that is not replicated.
-- @config table.exclude.list: app.hidden
-- @skip app.hidden
CREATE TABLE tags (name VARCHAR(9) PRIMARY KEY);
CREATE TABLE labels (id INT PRIMARY KEY, tag VARCHAR(9), FOREIGN KEY (tag) REFERENCES tags (name) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE roots (id INT PRIMARY KEY);
CREATE TABLE hidden (id INT PRIMARY KEY, root INT, FOREIGN KEY (root) REFERENCES roots (id) ON DELETE CASCADE);
CREATE TABLE leaves (id INT PRIMARY KEY, twig INT, FOREIGN KEY (twig) REFERENCES hidden (id) ON DELETE CASCADE);
INSERT INTO tags VALUES ('café'),('tea');
INSERT INTO labels VALUES (1,'CAFE'),(2,'café'),(3,'Tea');
INSERT INTO roots VALUES (1),(2),(3);
INSERT INTO hidden VALUES (1,1),(2,2),(3,3),(4,3);
INSERT INTO leaves VALUES (1,1),(2,2),(3,3),(4,4);
-- @start
DELETE FROM tags WHERE name = 'café';
UPDATE tags SET name = 'TEA';
DELETE FROM roots WHERE id = 1;
-- @sync
DELETE FROM hidden WHERE id = 2;
-- @sync
ALTER TABLE hidden RENAME COLUMN root TO stem;
CREATE TABLE buds (id INT PRIMARY KEY, twig INT, FOREIGN KEY (twig) REFERENCES hidden (id) ON DELETE SET NULL);
INSERT INTO buds VALUES (1,3),(2,4);
-- @sync
DELETE FROM roots WHERE id = 3;
