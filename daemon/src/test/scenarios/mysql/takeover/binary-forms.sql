-- Binary values keep the configured form, as keys too. A change of form rewrites the old rows.
CREATE TABLE files (id VARBINARY(4) PRIMARY KEY, body BLOB);
INSERT INTO files VALUES (0x00FF, 0xCAFE), (0x01, NULL);
-- @config altinity.compatible: true
-- @skip app.files
-- @start
INSERT INTO files VALUES (0x02, 0xFFFE);
DELETE FROM files WHERE id = 0x01;
-- @expect SELECT id, body FROM app.files FINAL ORDER BY id => 00ff cafe 02 fffe
-- @stop
-- @config binary.handling.mode: base64
-- @start
-- @expect SELECT id, body FROM app.files FINAL ORDER BY id => AP8= yv4= Ag== //4=
UPDATE files SET body = 0x00 WHERE id = 0x02;
-- @expect SELECT id, body FROM app.files FINAL ORDER BY id => AP8= yv4= Ag== AA==
-- @run verify => 0
