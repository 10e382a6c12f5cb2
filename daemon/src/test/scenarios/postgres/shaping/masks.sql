-- Masks hold for copied, streamed and refetched rows, through renames and changes of length, and on a hashed key.
CREATE TABLE users (id int PRIMARY KEY, email varchar(20), phone text, bio text);
ALTER TABLE users ALTER bio SET STORAGE EXTERNAL;
CREATE TABLE logins (email text PRIMARY KEY, n int);
INSERT INTO users VALUES (1, 'clear-ann', 'clear-555', 'Oslo' || repeat(' clear-', 2000)), (3, NULL, NULL, NULL);
INSERT INTO logins VALUES ('clear-ann', 1), ('clear-bob', 2);
-- @config column.mask.hash.v2.SHA-256.with.salt.pepper: public\..*\.email
-- @config column.mask.with.4.chars: public.users.phone,public.users.note
-- @config column.truncate.to.3.chars: public.users.bio
-- @skip app.users
-- @skip app.people
-- @skip app.logins
-- @start
INSERT INTO users VALUES (2, 'clear-ann', 'clear-556', 'Åre clear-');
UPDATE users SET id = 5 WHERE id = 1;
-- @expect SELECT email = left(lower(hex(SHA256('pepperclear-ann'))), 20), phone, bio FROM app.users FINAL ORDER BY id => 1 **** Åre \N **** \N 1 **** Osl
ALTER TABLE users ADD note text DEFAULT 'clear-default';
ALTER TABLE users RENAME email TO contact;
ALTER TABLE users ALTER contact TYPE varchar(60);
ALTER TABLE users RENAME TO people;
DELETE FROM logins WHERE n = 2;
UPDATE logins SET email = 'clear-cy', n = 7;
-- @sync
-- @kill
INSERT INTO people VALUES (4, 'clear-ann', 'clear-557', 'Rome clear-', 'clear-note');
-- @start
-- @expect SELECT countIf(contact = left(lower(hex(SHA256('pepperclear-ann'))), 60)), groupUniqArray(note) FROM app.people FINAL => 3 ['****']
-- @expect SELECT email = lower(hex(SHA256('pepperclear-cy'))), n FROM app.logins FINAL => 1 7
-- @clickhouse ALTER TABLE app.logins UPDATE n = 0 WHERE 1 SETTINGS mutations_sync = 1
-- @run repair => 0
-- @run verify => 0
-- @nowhere clear-
-- @nowhere pepper
