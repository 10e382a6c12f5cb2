-- In ANSI mode, the CREATE that MySQL writes to its log for a generated key or a SELECT lacks the character set.
-- @start
SET SESSION sql_mode = 'ANSI', sql_generate_invisible_primary_key = ON;
CREATE TABLE generated_key (word VARCHAR(9)) CHARSET latin1;
INSERT INTO generated_key VALUES ('é');
CREATE TABLE selected (id INT PRIMARY KEY, word VARCHAR(9)) CHARSET ucs2 SELECT 1 AS id, 'é' AS word;
-- @sync
INSERT INTO generated_key VALUES ('ü');
INSERT INTO selected VALUES (2, 'ü');
