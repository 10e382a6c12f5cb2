-- DDL is read in the character set of the session that sent it, and new columns get their database's of that moment.
CREATE TABLE menu (id INT PRIMARY KEY);
INSERT INTO menu VALUES (1);
-- @start
-- @stop
SET NAMES latin1;
ALTER TABLE menu ADD `café` VARCHAR(20) DEFAULT 'thé', ADD size ENUM('égal','x') DEFAULT 'égal';
INSERT INTO menu (id) VALUES (2);
SET NAMES utf8mb4;
ALTER DATABASE app CHARACTER SET cp1251;
CREATE TABLE words (id INT PRIMARY KEY, word VARCHAR(10));
INSERT INTO words VALUES (1,'Ёлка');
ALTER DATABASE app CHARACTER SET utf8mb4;
-- @start
INSERT INTO words VALUES (2,'щи');
INSERT INTO menu (id) VALUES (3);
