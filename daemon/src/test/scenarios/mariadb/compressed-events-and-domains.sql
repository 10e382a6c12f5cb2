-- Compressed events, XA and GTIDs in several domains are followed across kills, also where their numbers fall back.
CREATE TABLE t (id INT PRIMARY KEY, pad LONGTEXT);
CREATE TABLE keyless (n INT);
-- @config row.max.bytes: 1048576
-- @start
SET GLOBAL log_bin_compress = ON, log_bin_compress_min_len = 10;
INSERT INTO t SELECT seq, REPEAT('x', 500) FROM seq_1_to_200;
INSERT INTO t VALUES (0, REPEAT('z', 700000));
UPDATE t SET pad = REPEAT('y', 700000) WHERE id = 0;
SET gtid_domain_id = 7, gtid_seq_no = 100;
UPDATE t SET pad = REPEAT('y', 500) WHERE id BETWEEN 1 AND 50;
XA START 'undone'; DELETE FROM t; XA END 'undone'; XA PREPARE 'undone'; XA ROLLBACK 'undone';
XA START 'x'; INSERT INTO keyless VALUES (1); DELETE FROM t WHERE id = 7; XA END 'x'; XA PREPARE 'x';
-- @sync
-- @kill
XA COMMIT 'x';
ALTER TABLE t ADD a_column_with_a_long_name INT DEFAULT 3;
SET gtid_domain_id = 7, gtid_seq_no = 5;
DELETE FROM t WHERE id > 150;
FLUSH BINARY LOGS;
-- @start
-- @crash source
INSERT INTO keyless VALUES (1);
