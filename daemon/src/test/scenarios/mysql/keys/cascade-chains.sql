-- Cascades reach the replica through composite keys, unique keys, diamonds and tables with no key.
CREATE TABLE firms (id INT PRIMARY KEY, code BIGINT UNSIGNED UNIQUE);
CREATE TABLE sites (firm INT, no INT, PRIMARY KEY (firm, no), FOREIGN KEY (firm) REFERENCES firms (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE rooms (firm INT, site INT, no INT, PRIMARY KEY (firm, site, no),
  FOREIGN KEY (firm, site) REFERENCES sites (firm, no) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE staff (id INT PRIMARY KEY, code BIGINT UNSIGNED, firm INT, site INT, room INT,
  FOREIGN KEY (code) REFERENCES firms (code) ON DELETE SET NULL ON UPDATE SET NULL,
  FOREIGN KEY (firm, site, room) REFERENCES rooms (firm, site, no) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE swipes (staff INT, FOREIGN KEY (staff) REFERENCES staff (id) ON DELETE CASCADE);
INSERT INTO firms VALUES (1,18446744073709551615),(2,20),(3,30),(4,NULL);
INSERT INTO sites VALUES (1,1),(1,2),(2,1),(3,1),(4,1);
INSERT INTO rooms VALUES (1,1,1),(1,1,2),(1,2,1),(2,1,1),(3,1,1),(4,1,1);
INSERT INTO staff VALUES (1,20,1,1,1),(2,18446744073709551615,2,1,1),(3,30,3,1,1),(4,30,1,2,1),(5,NULL,4,1,1);
INSERT INTO swipes VALUES (1),(1),(2),(3),(3),(5);
-- @start
UPDATE firms SET id = 10, code = 11 WHERE id = 1;
-- @sync
DELETE FROM firms WHERE id = 3;
-- @sync
BEGIN;
UPDATE firms SET id = 99 WHERE id = 2;
UPDATE firms SET id = 2 WHERE id = 10;
UPDATE firms SET id = 10 WHERE id = 99;
UPDATE sites SET no = 7 WHERE firm = 2 AND no = 1;
COMMIT;
-- @sync
REPLACE INTO firms VALUES (5,20);
-- @kill
DELETE FROM firms WHERE id = 4;
UPDATE firms SET id = 4 WHERE id = 2;
-- @start
SET SESSION foreign_key_checks = 0;
DELETE FROM firms WHERE id = 4;
