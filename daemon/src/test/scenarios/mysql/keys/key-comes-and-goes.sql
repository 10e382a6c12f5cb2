-- The key follows unique indexes as they are made, renamed, loosened and dropped, and a generated key as it is replaced.
CREATE TABLE seats (row_no INT NOT NULL, place INT, who VARCHAR(9), KEY (row_no));
SET SESSION sql_generate_invisible_primary_key = ON;
CREATE TABLE notes (n BIGINT UNSIGNED NOT NULL);
SET SESSION sql_generate_invisible_primary_key = OFF;
INSERT INTO seats VALUES (1,1,'a'),(2,2,'b'),(3,3,'c');
INSERT INTO notes VALUES (7),(8);
-- @start
ALTER TABLE seats ADD UNIQUE (row_no);
UPDATE seats SET who = 'A' WHERE row_no = 1;
ALTER TABLE notes ADD m BIGINT UNSIGNED NOT NULL DEFAULT 5 FIRST;
INSERT INTO notes VALUES (6,9);
-- @sync
DROP INDEX row_no_2 ON seats;
INSERT INTO seats VALUES (1,4,'d');
ALTER TABLE notes DROP PRIMARY KEY, DROP my_row_id, ADD PRIMARY KEY (n);
UPDATE notes SET m = 1 WHERE n = 7;
-- @sync
CREATE UNIQUE INDEX one ON seats (place, row_no);
ALTER TABLE seats MODIFY place INT NOT NULL, RENAME INDEX one TO two;
DELETE FROM seats WHERE place = 2;
-- @sync
ALTER TABLE seats MODIFY place INT NULL;
INSERT INTO seats VALUES (5,NULL,'e'),(5,NULL,'e');
-- @sync
DELETE FROM seats WHERE row_no = 5 LIMIT 1;
ALTER TABLE seats DROP place, DROP CONSTRAINT two;
INSERT INTO seats VALUES (1,'d');
