-- With no_data only later changes arrive, and a restart does not make up for it.
CREATE TABLE loans (id INT PRIMARY KEY, amount INT);
INSERT INTO loans VALUES (1,10),(2,20);
-- @config snapshot.mode: no_data
-- @skip app.loans
-- @launch
-- @expect EXISTS TABLE app.loans => 1
-- @sync
UPDATE loans SET amount = 21 WHERE id = 2;
-- @stop
-- @start
-- @expect SELECT id, amount FROM app.loans FINAL => 2 21
