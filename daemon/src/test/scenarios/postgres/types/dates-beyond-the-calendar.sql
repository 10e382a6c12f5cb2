-- Dates before year 1 and after year 9999 are kept, as text.
CREATE TABLE eras (id int PRIMARY KEY, day date, wall timestamp);
INSERT INTO eras VALUES (1, '2024-05-06', '2024-05-06 07:08:09.5'), (2, '0044-03-15 BC', NULL);
-- @start
INSERT INTO eras VALUES (3, '5874897-12-31', '294276-12-31 23:59:59.999999'), (4, 'infinity', '4713-01-01 00:00:00.25 BC');
