-- Large transactions are decoded and encoded on all cores. Their rows keep their order through DDL in the same transaction, a
-- value that needs a wider column, a label that is new, and values that the log lacks.
-- @config stream.parallel: true
CREATE TYPE mood AS ENUM ('calm');
CREATE TABLE visits (id int PRIMARY KEY, day date, place text, fee numeric(10,2), mood mood, story text);
ALTER TABLE visits ALTER story SET STORAGE EXTERNAL;
CREATE TABLE clicks (page int, agent text);
ALTER TABLE clicks REPLICA IDENTITY FULL;
-- @start
INSERT INTO visits SELECT i, CASE i WHEN 7000 THEN date '1000-01-01' ELSE date '2020-01-01' + i END, md5(i::text), i / 100.0, 'calm',
  CASE WHEN i % 500 = 0 THEN repeat(md5(i::text), 200) END FROM generate_series(1, 10000) i;
ALTER TYPE mood ADD VALUE 'glad';
UPDATE visits SET fee = fee + 1, mood = CASE WHEN id > 6000 THEN 'glad' ELSE mood END;
-- @sync
BEGIN;
INSERT INTO clicks SELECT i % 100, md5((i % 200)::text) FROM generate_series(1, 10000) i;
UPDATE visits SET id = -id WHERE id % 2 = 0;
ALTER TABLE visits ADD COLUMN guests smallint, DROP COLUMN fee;
UPDATE visits SET guests = id % 9;
DELETE FROM clicks WHERE page % 3 = 0;
COMMIT;
-- @sync
DO $$ BEGIN FOR i IN 1..5000 LOOP UPDATE visits SET place = i::text WHERE id = 1 + 2 * (i % 50); END LOOP; END $$;
-- @expect SELECT place FROM app.visits FINAL WHERE id = 1 => 5000
