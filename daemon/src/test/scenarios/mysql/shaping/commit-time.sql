-- A cascade's rows get the commit time of their cause, keyless rows are matched without theirs, and a rebuild keeps it.
CREATE TABLE parent (id INT PRIMARY KEY, at TIMESTAMP(6));
CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON UPDATE CASCADE);
CREATE TABLE keyless (n INT);
INSERT INTO parent VALUES (9, NULL);
-- @config commit.time.column: _committed_at
-- @start
-- @expect SELECT count() FROM lockstep.state FINAL WHERE JSONLength(value, 'debts') > 0 => 0
INSERT INTO parent VALUES (1, NULL);
INSERT INTO child VALUES (1, 1);
INSERT INTO keyless VALUES (1), (1);
-- @sync
UPDATE parent SET id = 2, at = SYSDATE(6) WHERE id = 1;
INSERT INTO parent VALUES (3, SYSDATE(6));
DELETE FROM keyless LIMIT 1;
-- @expect SELECT _committed_at BETWEEN at AND (SELECT at FROM app.parent FINAL WHERE id = 3) FROM app.parent FINAL WHERE id = 2 => 1
-- @expect SELECT count(_committed_at) FROM app.keyless FINAL => 1
-- @expect SELECT p, _committed_at = (SELECT _committed_at FROM app.parent FINAL WHERE id = 2) FROM app.child FINAL => 2 1
-- @stop
-- @config databases.app.tables.parent.partition_by: id % 2
-- @start
-- @expect SELECT partition_key FROM system.tables WHERE database = 'app' AND name = 'parent' => id % 2
-- @expect SELECT id, _committed_at >= at, _committed_at IS NULL FROM app.parent FINAL ORDER BY id => 2 1 0 3 1 0 9 \N 1
-- @run verify => 0
