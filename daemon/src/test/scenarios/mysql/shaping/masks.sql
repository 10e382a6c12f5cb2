-- Masks hold for copied, streamed and refetched rows, through renames and changes of length, and on a hashed key.
CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(20), phone VARCHAR(20), city TEXT);
CREATE TABLE logins (email VARCHAR(100) PRIMARY KEY, n INT);
CREATE TABLE visits (email VARCHAR(100), n INT);
INSERT INTO users VALUES (1, 'clear-ann', 'clear-555', 'Oslo clear-'), (3, NULL, NULL, NULL);
INSERT INTO logins VALUES ('clear-ann', 1), ('clear-bob', 2), ('clear-cy', 3);
INSERT INTO visits VALUES ('clear-ann', 1), ('clear-ann', 1);
-- @config column.mask.hash.v2.SHA-256.with.salt.pepper: app\..*\.email
-- @config column.mask.with.4.chars: app.users.phone,app.users.note
-- @config column.truncate.to.3.chars: app.users.city
-- @skip app.users
-- @skip app.people
-- @skip app.logins
-- @skip app.visits
-- @start
INSERT INTO users VALUES (2, 'clear-ann', 'clear-556', 'Åre clear-');
-- @expect SELECT email = left(lower(hex(SHA256('pepperclear-ann'))), 20), phone, city FROM app.users FINAL ORDER BY id => 1 **** Osl 1 **** Åre \N **** \N
ALTER TABLE users ADD note VARCHAR(20) DEFAULT 'clear-default';
ALTER TABLE users CHANGE email contact VARCHAR(60);
RENAME TABLE users TO people;
DELETE FROM logins WHERE n = 2;
DELETE FROM visits LIMIT 1;
SET binlog_row_image = MINIMAL;
UPDATE logins SET n = 7 WHERE n = 1;
XA START 'x';
UPDATE logins SET n = 13 WHERE n = 3;
XA END 'x';
XA PREPARE 'x';
-- @sync
-- @expect SELECT count() FROM lockstep.state FINAL WHERE key LIKE 'note/xa %' => 1
-- @nowhere clear-
-- @kill
XA COMMIT 'x';
INSERT INTO people VALUES (4, 'clear-ann', 'clear-557', 'Rome clear-', 'clear-note');
-- @start
-- @expect SELECT countIf(contact = left(lower(hex(SHA256('pepperclear-ann'))), 60)), groupUniqArray(note) FROM app.people FINAL => 3 ['****']
-- @expect SELECT sum(n), (SELECT count() FROM app.visits FINAL) FROM app.logins FINAL => 20 1
-- @clickhouse ALTER TABLE app.logins DELETE WHERE n = 13  SETTINGS mutations_sync = 1
-- @run repair => 0
-- @expect SELECT sum(n) FROM app.logins FINAL => 20
-- @run verify => 0
-- @run resync --table logins --where Email='clear-ann' => 2
-- @run verify --table people --where `contact`='clear-ann' => 2
-- @nowhere clear-
-- @nowhere pepper
