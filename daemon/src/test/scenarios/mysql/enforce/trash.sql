-- A dropped table and the old form of a rebuilt one wait in the trash with their rows.
CREATE TABLE drafts (id INT PRIMARY KEY);
CREATE TABLE forms (id INT PRIMARY KEY);
INSERT INTO drafts VALUES (1),(2);
INSERT INTO forms VALUES (1),(2),(3);
-- @start
DROP TABLE drafts;
ALTER TABLE forms MODIFY id CHAR(3);
-- @sync
-- @expect SELECT splitByString('_until_', name)[1], total_rows FROM system.tables WHERE database = 'lockstep_trash' ORDER BY name => app_drafts 2 app_forms 3
