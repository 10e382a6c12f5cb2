-- Changes that a session logs as statements arrive, also those made through a view or by a trigger.
CREATE TABLE stock (id INT PRIMARY KEY, count INT);
CREATE TABLE moves (id INT PRIMARY KEY, count INT);
CREATE VIEW low AS SELECT * FROM stock WHERE count < 10;
INSERT INTO stock VALUES (1,5),(2,50),(3,7);
-- @start
SET SESSION binlog_format = STATEMENT;
UPDATE stock SET count = count + 1;
DELETE FROM low WHERE id = 3;
-- @sync
CREATE TRIGGER moved AFTER INSERT ON stock FOR EACH ROW INSERT INTO moves VALUES (NEW.id, NEW.count);
SET SESSION binlog_format = MIXED;
INSERT INTO stock VALUES (4,40);
CREATE TABLE plain (v INT) ENGINE = MyISAM;
INSERT INTO plain VALUES (1),(1);
