-- An out-of-line key, and out-of-line values of a table with no key, survive updates that leave them alone.
CREATE TABLE links (url text PRIMARY KEY, hits int, body text);
ALTER TABLE links ALTER url SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL;
CREATE TABLE scraps (hits int, body text);
ALTER TABLE scraps ALTER body SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;
INSERT INTO links VALUES (repeat('u', 2200), 0, repeat('b', 9000)), (repeat('v', 2200), 0, 'short');
INSERT INTO scraps VALUES (0, repeat('s', 9000)), (0, repeat('s', 9000));
-- @start
UPDATE links SET hits = 1;
UPDATE scraps SET hits = 1 WHERE ctid = (SELECT min(ctid) FROM scraps);
-- @sync
DELETE FROM links WHERE body = 'short';
DELETE FROM scraps WHERE hits = 0;
