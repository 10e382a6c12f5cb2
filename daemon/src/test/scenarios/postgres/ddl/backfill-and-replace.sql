-- The usual migrations: a column that is added, filled and made NOT NULL, and a table that a rebuilt one replaces.
CREATE TABLE users (id int PRIMARY KEY, name text);
CREATE TABLE posts (id int PRIMARY KEY, body text);
INSERT INTO users VALUES (1, 'ann'), (2, 'bo'); INSERT INTO posts VALUES (1, 'one'), (2, 'two');
-- @start
BEGIN;
ALTER TABLE users ADD slug text, ADD tags text[] DEFAULT '{new,"a b"}', ADD prefs jsonb NOT NULL DEFAULT '{"a": 1}', ADD empty text DEFAULT '';
UPDATE users SET slug = name || id;
ALTER TABLE users ALTER slug SET NOT NULL, DROP name;
CREATE TABLE posts_new (id bigint PRIMARY KEY, body text, stars int);
INSERT INTO posts_new SELECT id, upper(body), 0 FROM posts;
ALTER TABLE posts RENAME TO posts_old; ALTER TABLE posts_new RENAME TO posts;
UPDATE posts SET stars = 1 WHERE id = 1;
COMMIT;
-- @sync
DROP TABLE posts_old;
CREATE SCHEMA shop; ALTER TABLE users SET SCHEMA shop; ALTER SCHEMA shop RENAME TO store;
DELETE FROM store.users WHERE id = 1;
