-- A table whose drop is ignored keeps its rows, but not those that were deleted before.
CREATE TABLE people (id INT PRIMARY KEY, note VARCHAR(40));
INSERT INTO people VALUES (1, 'erase-me'), (2, 'stays');
-- @config disable.drop.truncate: true
-- @config trash.retention: 2s
-- @skip app.people
-- @start
-- @expect SELECT count() FROM app.people FINAL => 2
DELETE FROM people WHERE id = 1;
DROP TABLE people;
-- @nowhere erase-me
-- @expect SELECT note FROM app.people FINAL => stays
