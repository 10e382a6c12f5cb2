-- What was excluded stays out under every later name, through a restore, and in a partition that becomes a table.
CREATE TABLE secrets (id int PRIMARY KEY, token text);
CREATE TABLE users (id int PRIMARY KEY, tax_id text) PARTITION BY RANGE (id);
CREATE TABLE early PARTITION OF users FOR VALUES FROM (0) TO (10);
INSERT INTO secrets VALUES (1, 'private-1');
INSERT INTO users VALUES (1, 'private-2');
-- @config column.exclude.list: users.tax_id
-- @config table.exclude.list: secrets
-- @skip app.secrets
-- @skip app.vault
-- @skip app.users.tax_id
-- @skip app.early.tax_id
-- @start
ALTER TABLE users DETACH PARTITION early;
-- @sync
-- @stop
ALTER TABLE secrets RENAME TO vault;
INSERT INTO vault VALUES (2, 'private-3');
-- @start
-- @kill
DROP TABLE vault, early;
-- @start
CREATE TABLE vault (id int PRIMARY KEY, token text);
CREATE TABLE early (tax_id text, id int PRIMARY KEY);
INSERT INTO vault VALUES (1, 'private-4');
INSERT INTO early VALUES ('private-5', 1);
-- @sync
-- @sync
-- @nowhere private-
-- @config table.exclude.list: secrets,late
CREATE TABLE late PARTITION OF users FOR VALUES FROM (10) TO (20);
-- @run check => 1
