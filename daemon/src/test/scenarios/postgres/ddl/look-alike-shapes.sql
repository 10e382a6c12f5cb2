-- Rows that were logged under a schema that looks like the old or the new one, but is not, end up right.
CREATE TABLE same_name (id int PRIMARY KEY, zone int);
CREATE TABLE swapped (id int PRIMARY KEY, a text, b text);
CREATE TABLE scaled (id int PRIMARY KEY, grams int);
CREATE TABLE relaxed (id int PRIMARY KEY, n int NOT NULL);
CREATE TABLE bare (n int, m int);
ALTER TABLE bare REPLICA IDENTITY FULL;
CREATE TABLE first (id int PRIMARY KEY);
INSERT INTO same_name VALUES (1, 1); INSERT INTO swapped VALUES (1, 'a', 'b'); INSERT INTO scaled VALUES (1, 1); INSERT INTO bare VALUES (1, 1);
-- @start
-- @stop
ALTER TABLE first ADD early int; INSERT INTO first VALUES (1, 1);
INSERT INTO same_name VALUES (2, 2); ALTER TABLE same_name DROP zone, ADD zone int; INSERT INTO same_name VALUES (3, 3);
INSERT INTO swapped VALUES (2, 'a', 'b');
ALTER TABLE swapped RENAME a TO c; ALTER TABLE swapped RENAME b TO a; ALTER TABLE swapped RENAME c TO b;
INSERT INTO swapped VALUES (3, 'b', 'a');
INSERT INTO scaled VALUES (2, 2); ALTER TABLE scaled ALTER grams TYPE int USING grams * 1000; INSERT INTO scaled VALUES (3, 3);
ALTER TABLE relaxed ALTER n DROP NOT NULL; INSERT INTO relaxed VALUES (1, NULL); UPDATE relaxed SET n = 1; ALTER TABLE relaxed ALTER n SET NOT NULL;
INSERT INTO bare VALUES (2, 2); DELETE FROM bare WHERE n = 1; ALTER TABLE bare ADD o int DEFAULT 5; INSERT INTO bare VALUES (3, 3, 3);
-- @start
