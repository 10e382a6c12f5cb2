-- No row stays under its old key when a change of type, padding or character set rewrites the key's values.
CREATE TABLE codes (code VARCHAR(5) PRIMARY KEY, n INT);
CREATE TABLE prices (price DECIMAL(5,2) PRIMARY KEY, n INT);
CREATE TABLE counts (id INT PRIMARY KEY, n INT);
INSERT INTO codes VALUES ('a ',1),('é',2),('007',3);
INSERT INTO prices VALUES (1.26,1),(2.5,2);
INSERT INTO counts VALUES (0,1),(5,2);
-- @start
ALTER TABLE codes MODIFY code CHAR(5);
ALTER TABLE prices MODIFY price DECIMAL(5,1);
ALTER TABLE counts MODIFY id INT AUTO_INCREMENT;
-- @sync
ALTER TABLE codes MODIFY code BINARY(5);
ALTER TABLE prices MODIFY price DECIMAL(12,4);
UPDATE prices SET n = 9 WHERE price = 1.3;
DELETE FROM codes WHERE n = 1;
