-- TO_DAYS of a date with no month is NULL, so its row is in the first partition, whatever its year.
SET SESSION sql_mode = '';
CREATE TABLE visits (id INT, day DATE NOT NULL, PRIMARY KEY (id, day)) PARTITION BY RANGE (TO_DAYS(day)) (
  PARTITION old VALUES LESS THAN (TO_DAYS('2020-01-01')), PARTITION mid VALUES LESS THAN (TO_DAYS('2022-01-01')),
  PARTITION new VALUES LESS THAN MAXVALUE);
INSERT INTO visits VALUES (1,'2019-05-05'),(2,'2021-00-15'),(3,'2021-06-15'),(4,'2023-00-00'),(5,'2023-01-01');
-- @start
ALTER TABLE visits TRUNCATE PARTITION mid;
-- @sync
ALTER TABLE visits DROP PARTITION old;
