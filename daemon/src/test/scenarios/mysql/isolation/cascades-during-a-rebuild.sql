-- Readers of a table that is being rebuilt get its cascades, and the deletes of which the log has only the key.
CREATE TABLE parent (id INT PRIMARY KEY, code VARCHAR(9) UNIQUE);
CREATE TABLE child (id INT PRIMARY KEY, p INT, v INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE moved (id INT, p INT, v INT, PRIMARY KEY (p, id), FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE spelled (id INT PRIMARY KEY, code VARCHAR(9), v INT, FOREIGN KEY (code) REFERENCES parent (code) ON DELETE SET NULL);
CREATE TABLE sorted (id INT PRIMARY KEY, p INT NOT NULL, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE ballast (v INT);
INSERT INTO parent VALUES (1, 'one'), (2, 'two'), (3, 'three');
INSERT INTO child VALUES (1, 1, 0), (2, 2, 0), (3, 3, 0);
INSERT INTO moved SELECT * FROM child;
INSERT INTO sorted VALUES (1, 1), (2, 2), (3, 3), (4, 3);
INSERT INTO spelled VALUES (1, 'ONE', 0), (2, 'two', 0);
INSERT INTO ballast WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 900) SELECT i FROM s;
-- @config databases.app.tables.sorted.partition_by: p
-- @start
-- @stop
-- So slow that no rebuild ends.
-- @config copy.threads: 1
-- @config copy.rows.per.second: 1
-- @launch
ALTER TABLE ballast MODIFY v TEXT;
-- @expect SELECT count() > 0 FROM system.tables WHERE name LIKE 'shadow%ballast%' => 1
ALTER TABLE child MODIFY id BIGINT;
ALTER TABLE child RENAME COLUMN p TO owner;
ALTER TABLE moved MODIFY v TEXT;
ALTER TABLE spelled MODIFY v TEXT;
ALTER TABLE sorted MODIFY id BIGINT;
DELETE FROM parent WHERE id = 1;
UPDATE parent SET id = 5 WHERE id = 2;
SET binlog_row_image = MINIMAL;
DELETE FROM sorted WHERE id = 4;
-- @expect SELECT _table, arraySort(groupArray((id, p))) FROM merge(app, '^(child|moved|sorted)$') FINAL GROUP BY _table ORDER BY _table => child [(2,5),(3,3)] moved [(2,5),(3,3)] sorted [(2,5),(3,3)]
-- @expect SELECT id FROM app.spelled FINAL WHERE code IS NULL => 1
-- @expect SELECT count() FROM system.tables WHERE name LIKE 'shadow%' => 5
-- @stop
-- @config copy.rows.per.second: 0
-- @start
