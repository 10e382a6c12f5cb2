-- What a transaction wrote before its table was published arrives, though it commits afterwards.
-- @start
-- @stop
CREATE TABLE late (id int PRIMARY KEY);
CREATE TABLE loose (n int);
BEGIN; INSERT INTO late VALUES (1); INSERT INTO loose VALUES (1); PREPARE TRANSACTION 'slow';
-- @launch
-- @sleep 8
COMMIT PREPARED 'slow';
INSERT INTO late VALUES (2);
