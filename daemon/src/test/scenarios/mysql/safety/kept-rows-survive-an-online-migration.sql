-- Kept rows stay with the name through a cut-over. An update straight after DDL, or one that is missed, doubles no row.
CREATE TABLE users (id INT PRIMARY KEY, city INT NOT NULL);
CREATE TABLE moving (id INT PRIMARY KEY, city INT NOT NULL);
CREATE TABLE events (n INT, note VARCHAR(9));
INSERT INTO users VALUES (1, 10), (2, 20);
INSERT INTO moving VALUES (1, 10), (2, 20);
INSERT INTO events VALUES (1, 'a'), (2, 'b');
-- @config ignore_delete: true
-- @config databases.app.tables.moving.partition_by: city
-- @start
-- @skip app.users
-- @skip app.moving
-- @skip app.events
DELETE FROM users WHERE id = 1;
CREATE TABLE _users_gho LIKE users;
ALTER TABLE _users_gho ADD note INT;
INSERT INTO _users_gho SELECT id, city + 1, 7 FROM users;
RENAME TABLE users TO _users_del, _users_gho TO users;
DROP TABLE _users_del;
-- @expect SELECT arraySort(groupArray(city)) FROM app.users FINAL => [10,21]
DELETE FROM events WHERE n = 1;
ALTER TABLE events ADD twice INT AS (2 * n) STORED;
UPDATE events SET note = 'c';
-- @run resync --table events => 0
-- @expect SELECT arraySort(groupArray(note)) FROM app.events FINAL => ['a','c']
SET sql_log_bin = 0;
DELETE FROM moving WHERE id = 1;
UPDATE moving SET city = 30;
-- @run resync --table moving => 0
-- @expect SELECT arraySort(groupArray(city)) FROM app.moving FINAL SETTINGS do_not_merge_across_partitions_select_final = 1 => [10,30]
