-- The source may take, and give back, the name of a column that Lockstep keeps for itself.
CREATE TABLE posts (id INT PRIMARY KEY, hidden TINYINT NOT NULL);
CREATE TABLE marks (n INT);
INSERT INTO posts VALUES (1,1),(2,0),(3,1);
INSERT INTO marks VALUES (1),(1);
-- @start
DELETE FROM posts WHERE id = 3;
ALTER TABLE posts RENAME COLUMN hidden TO is_deleted;
ALTER TABLE marks ADD _row_id INT DEFAULT 1, ADD _version INT DEFAULT 9;
INSERT INTO posts VALUES (4,1);
INSERT INTO marks (n) VALUES (1);
-- @sync
ALTER TABLE posts ADD _version INT NOT NULL DEFAULT 5;
UPDATE posts SET _version = 1 WHERE id = 1;
-- @sync
ALTER TABLE posts DROP _version, RENAME COLUMN is_deleted TO hidden;
ALTER TABLE marks DROP _row_id;
DELETE FROM posts WHERE id = 2;
DELETE FROM marks LIMIT 1;
