-- DDL from a client that does not speak UTF-8 is read in that client's character set.
CREATE TABLE signs (id INT PRIMARY KEY);
INSERT INTO signs VALUES (1);
-- @start
SET NAMES latin1;
ALTER TABLE signs ADD `größe` VARCHAR(9) DEFAULT 'é', ADD kind ENUM('ü','x') NOT NULL;
INSERT INTO signs (id) VALUES (2);
-- @sync
SET character_set_connection = latin1;
ALTER TABLE signs ADD lossy VARCHAR(9) DEFAULT 'é饺';
INSERT INTO signs (id) VALUES (3);
