-- A statement reaches replicated tables from a database that is not replicated, and the log names none of them.
-- @config database.include.list: app
CREATE DATABASE admin;
CREATE TABLE t (id INT PRIMARY KEY, v INT);
CREATE TABLE admin.inbox (id INT);
CREATE TABLE admin.numbers (n INT);
CREATE TABLE admin.owners (id INT PRIMARY KEY);
CREATE TABLE pets (id INT PRIMARY KEY, owner INT, FOREIGN KEY (owner) REFERENCES admin.owners (id) ON DELETE CASCADE);
CREATE VIEW admin.rows_of_t AS SELECT * FROM app.t;
CREATE VIEW admin.all_owners AS SELECT * FROM admin.owners;
CREATE TRIGGER admin.forward AFTER INSERT ON admin.inbox FOR EACH ROW INSERT INTO app.t VALUES (NEW.id, 0);
DELIMITER //
CREATE FUNCTION admin.bump() RETURNS INT DETERMINISTIC BEGIN UPDATE app.t SET v = v + 1; RETURN 1; END //
DELIMITER ;
INSERT INTO t VALUES (1, 1);
INSERT INTO admin.owners VALUES (1), (2);
INSERT INTO pets VALUES (1, 1), (2, 2);
-- @start
SET SESSION binlog_format = STATEMENT;
UPDATE pets JOIN admin.rows_of_t AS r USING (id) SET r.v = 5;
-- @sync
SET SESSION binlog_format = STATEMENT;
USE admin;
LOCK TABLES inbox WRITE;
INSERT INTO inbox VALUES (2);
UNLOCK TABLES;
-- @sync
SET SESSION binlog_format = STATEMENT;
USE admin;
INSERT INTO numbers VALUES (bump());
-- @sync
SET SESSION binlog_format = STATEMENT;
DELETE FROM admin.all_owners WHERE id = 1;
