-- Deleted rows stay, through a recopy too. A row whose key changes is not a deleted one.
CREATE TABLE loans (id INT PRIMARY KEY, amount INT);
INSERT INTO loans VALUES (1,10),(2,20),(3,30);
-- @config ignore_delete: true
-- @start
-- @skip app.loans
DELETE FROM loans WHERE id = 1;
UPDATE loans SET id = 4 WHERE id = 2;
UPDATE loans SET amount = 31 WHERE id = 3;
-- @sync
-- @expect SELECT id, amount FROM app.loans FINAL ORDER BY id => 1 10 3 31 4 20
-- @run resync --all => 0
-- @sync
-- @expect SELECT id, amount FROM app.loans FINAL ORDER BY id => 1 10 3 31 4 20
-- @run verify => 0
