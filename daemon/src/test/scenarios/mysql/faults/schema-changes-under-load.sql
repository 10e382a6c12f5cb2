-- Renames and key changes amid a steady flow of writes end equal, though the daemon is killed after each.
CREATE TABLE stock (id INT PRIMARY KEY, a INT NOT NULL, b INT NOT NULL);
CREATE TABLE spare (id INT PRIMARY KEY, a INT NOT NULL, b INT NOT NULL);
SET SESSION cte_max_recursion_depth = 20000;
INSERT INTO stock WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) SELECT i, i, -i FROM n;
INSERT INTO spare SELECT * FROM stock WHERE id % 7 = 0;
CREATE EVENT churn ON SCHEDULE EVERY 1 SECOND DO UPDATE stock SET a = a + 1, b = b - 1 ORDER BY a + b, a LIMIT 500;
-- @launch
-- @expect SELECT count() >= 20000 FROM app.stock => 1
ALTER TABLE stock DROP PRIMARY KEY, ADD PRIMARY KEY (id, a);
UPDATE stock SET a = a + 1 WHERE id % 5 = 0;
-- @sleep 0.4
-- @kill
-- @launch
RENAME TABLE stock TO aside, spare TO stock, aside TO spare;
ALTER TABLE spare RENAME COLUMN a TO b, RENAME COLUMN b TO a;
DELETE FROM spare WHERE id % 11 = 0;
-- @sleep 1.5
-- @kill
-- @launch
ALTER TABLE stock DROP PRIMARY KEY;
INSERT INTO stock SELECT * FROM stock WHERE id % 3 = 0;
ALTER TABLE spare MODIFY id BIGINT, ADD total BIGINT AS (a + b) STORED;
-- @sleep 2
-- @kill
-- @launch
RENAME TABLE stock TO aside, spare TO stock, aside TO spare;
-- @sleep 2
DROP EVENT churn;
