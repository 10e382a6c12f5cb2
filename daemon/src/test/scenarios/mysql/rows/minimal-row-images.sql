-- Rows that a session logs with only some of their columns arrive whole, with or without a key, and so do their cascades.
CREATE TABLE carts (id INT AUTO_INCREMENT PRIMARY KEY, owner VARCHAR(10) DEFAULT 'guest', notes TEXT, total INT, doubled INT AS (total * 2));
CREATE TABLE items (id INT PRIMARY KEY, cart INT, FOREIGN KEY (cart) REFERENCES carts (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE visits (page VARCHAR(10) DEFAULT 'home', body BLOB);
INSERT INTO carts (id, notes, total) VALUES (1,'one',10),(2,'two',20),(3,'three',30);
INSERT INTO items VALUES (1,1),(2,2),(3,3);
INSERT INTO visits VALUES ('a','x'),('a','x'),('b','y');
-- @start
SET SESSION binlog_row_image = MINIMAL;
INSERT INTO carts () VALUES (),();
UPDATE carts SET total = 11 WHERE id = 1;
UPDATE carts SET id = 20 WHERE id = 2;
DELETE FROM carts WHERE id = 3;
INSERT INTO visits (body) VALUES ('z'),('z');
UPDATE visits SET page = 'c' WHERE page = 'a' LIMIT 1;
-- @sync
SET SESSION binlog_row_image = NOBLOB;
UPDATE carts SET owner = 'ann' WHERE id = 1;
DELETE FROM visits WHERE page = 'b';
