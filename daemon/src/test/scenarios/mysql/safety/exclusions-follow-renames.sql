-- What was excluded stays out under every later name, also one that it swaps with a replicated column.
CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20), tax_id VARCHAR(20));
CREATE TABLE secrets (id INT PRIMARY KEY, token VARCHAR(20));
INSERT INTO users VALUES (1, 'ann', 'private-1');
INSERT INTO secrets VALUES (1, 'private-2');
-- @config column.exclude.list: app.users.tax_id
-- @config table.exclude.list: app.secrets,app.*_tmp
-- @skip app.secrets
-- @skip app.vault
-- @skip app.users.tax_id
-- @skip app.users.tax_number
-- @skip app.people.tax_number
-- @skip app.people.name
-- @skip app.twin.tax_number
-- @start
ALTER TABLE users CHANGE tax_id tax_number VARCHAR(30);
RENAME TABLE secrets TO aside, aside TO vault;
INSERT INTO users VALUES (2, 'bob', 'private-3');
INSERT INTO vault VALUES (2, 'private-4');
-- @sync
-- @stop
RENAME TABLE users TO people;
CREATE TABLE twin LIKE people;
INSERT INTO twin SELECT * FROM people;
CREATE TABLE _vault_new (id INT PRIMARY KEY, token VARCHAR(20));
INSERT INTO _vault_new SELECT * FROM vault;
RENAME TABLE vault TO _vault_old, _vault_new TO vault;
DROP TABLE _vault_old;
CREATE TABLE fresh_tmp (id INT PRIMARY KEY);
INSERT INTO fresh_tmp VALUES (1);
RENAME TABLE fresh_tmp TO fresh;
-- @start
ALTER TABLE people RENAME COLUMN name TO tax_number, RENAME COLUMN tax_number TO name;
INSERT INTO people VALUES (3, 'cy', 'private-5');
-- @sync
-- @kill
-- @start
-- @nowhere private-
