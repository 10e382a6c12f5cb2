-- A change to a type shows in every column that holds it, however deeply, and also a label that came and went unseen.
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TYPE pair AS (who text, feels mood);
CREATE DOMAIN moods AS mood[];
CREATE TABLE diaries (id int PRIMARY KEY, entry pair, week moods);
CREATE TABLE faces (id int PRIMARY KEY, feels mood);
INSERT INTO diaries VALUES (1, ROW('ann', 'cross'), '{calm,cross}');
INSERT INTO faces VALUES (1, 'calm');
-- @start
ALTER TYPE mood RENAME VALUE 'cross' TO 'vexed';
-- @sync
ALTER TYPE pair ADD ATTRIBUTE since int;
-- @sync
-- @stop
ALTER TYPE mood ADD VALUE 'gald';
INSERT INTO faces VALUES (2, 'gald');
ALTER TYPE mood RENAME VALUE 'gald' TO 'glad';
-- @start
