-- The keys' types and operators are in a schema that is not on the search path.
CREATE SCHEMA ext;
CREATE EXTENSION ltree SCHEMA ext;
CREATE EXTENSION citext SCHEMA ext;
CREATE TABLE nodes (tenant int, path ext.ltree, owner ext.citext, body text, n int, kind regtype, PRIMARY KEY (tenant, path, owner));
ALTER TABLE nodes ALTER body SET STORAGE EXTERNAL;
INSERT INTO nodes VALUES (1, 'top.a', 'Ann', repeat('x', 9000), 1, 'ext.ltree'), (1, 'top.b', 'bob', 'b', 2, 'ext.citext');
-- @start
UPDATE nodes SET n = n + 1;
UPDATE nodes SET owner = 'ANN' WHERE n = 2;
-- @sync
-- @expect SELECT kind FROM app.nodes FINAL ORDER BY n => ext.ltree ext.citext
-- @run verify => 0
