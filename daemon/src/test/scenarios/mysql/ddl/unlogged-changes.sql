-- DDL that was kept out of the binary log is noticed at the table's next row.
CREATE TABLE meters (id INT PRIMARY KEY, reading INT);
INSERT INTO meters VALUES (1,10);
-- @start
SET SESSION sql_log_bin = OFF;
ALTER TABLE meters MODIFY reading INT UNSIGNED, ADD unit CHAR(3) DEFAULT 'kWh' AFTER id;
CREATE TABLE unseen (id INT PRIMARY KEY);
INSERT INTO unseen VALUES (1);
SET SESSION sql_log_bin = ON;
INSERT INTO meters VALUES (2,'m3',4000000000);
INSERT INTO unseen VALUES (2);
-- @sync
-- @logged does not fit what is known
DELETE FROM meters WHERE id = 1;
