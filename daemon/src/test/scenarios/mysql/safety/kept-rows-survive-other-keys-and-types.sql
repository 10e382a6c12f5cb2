-- Under ignore_delete a kept row stays in the table where it can, and in a table that never expires where it cannot.
CREATE TABLE wider_key (id INT PRIMARY KEY, n INT NOT NULL);
CREATE TABLE loses_key (id INT PRIMARY KEY, n INT NOT NULL);
CREATE TABLE gains_key (n INT NOT NULL);
CREATE TABLE retyped (id INT PRIMARY KEY, fits VARCHAR(9), odd VARCHAR(9));
INSERT INTO wider_key VALUES (1, 10), (2, 20);
INSERT INTO loses_key VALUES (1, 10), (2, 20);
INSERT INTO gains_key VALUES (10), (20);
INSERT INTO retyped VALUES (1, '10', 'ten'), (2, '20', '20');
-- @config ignore_delete: true
-- @config trash.retention: 1s
-- @start
-- @skip app.wider_key
-- @skip app.loses_key
-- @skip app.retyped
UPDATE wider_key SET n = 21 WHERE id = 2;
DELETE FROM wider_key WHERE id = 1;
DELETE FROM loses_key WHERE id = 1;
DELETE FROM gains_key WHERE n = 10;
DELETE FROM retyped WHERE id = 1;
ALTER TABLE wider_key DROP PRIMARY KEY, ADD PRIMARY KEY (id, n);
ALTER TABLE loses_key DROP PRIMARY KEY;
ALTER TABLE gains_key ADD id INT AUTO_INCREMENT PRIMARY KEY;
ALTER TABLE retyped MODIFY fits INT, MODIFY odd INT;
INSERT INTO wider_key VALUES (3, 30);
INSERT INTO loses_key VALUES (3, 30);
INSERT INTO retyped VALUES (3, 30, 30);
-- @expect SELECT arraySort(groupArray(n)) FROM app.wider_key FINAL => [10,21,30]
-- @expect SELECT arraySort(groupArray(n)) FROM app.loses_key FINAL => [10,20,30]
-- @expect SELECT arraySort(groupArray((fits, odd))) FROM app.retyped FINAL => [(10,'ten'),(20,'20'),(30,'30')]
-- @logged WARN .*app.gains_key.*lockstep_trash.app_gains_key_kept_
-- @expect SELECT count() FROM system.tables WHERE database = 'lockstep_trash' => 1
-- @expect SELECT arraySort(groupArray(n)) FROM merge('lockstep_trash', 'gains_key_kept') => [10,20]
