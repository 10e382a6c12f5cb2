-- A copy goes by the key's order, so it begins again when that changes.
CREATE TABLE words (word text COLLATE "und-x-icu" PRIMARY KEY);
INSERT INTO words SELECT 'a' || i FROM generate_series(10, 99) i UNION ALL SELECT 'B' || i FROM generate_series(10, 13) i;
-- @config copy.rows.per.second: 5
-- @launch
-- @expect SELECT count() > 0 FROM app.words => 1
ALTER TABLE words ALTER word TYPE text COLLATE "C";
-- @logged Copied public.words
