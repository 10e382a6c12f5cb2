-- Rows are read again by keys of any type, as they are after an update that leaves a large value alone.
CREATE EXTENSION citext;
CREATE TYPE suit AS ENUM ('spades', 'hearts');
CREATE TYPE spot AS (x int, y text);
CREATE TABLE cards (raw bytea, padded char(4), instant timestamptz, price numeric(6,2), cash money, kind suit, tags text[],
  place spot, handle citext, mask bit(3), ratio float8, token uuid, day date, flag bool, n int, body text,
  PRIMARY KEY (raw, padded, instant, price, cash, kind, tags, place, handle, mask, ratio, token, day, flag));
ALTER TABLE cards ALTER body SET STORAGE EXTERNAL;
INSERT INTO cards SELECT '\x00275c', 'a', '2024-01-01 00:00:00.5+03', i, '-1234.50', 'hearts', ARRAY['it''s', 'b\"s', NULL],
  ROW(1, 'a b')::spot, 'MiXed', B'101', 0.1, gen_random_uuid(), 'infinity', true, 0, repeat('x', 9000) FROM generate_series(1, 3) i;
-- @start
UPDATE cards SET n = 1;
-- @sync
UPDATE cards SET handle = 'mixed' WHERE price = 1;
UPDATE cards SET price = 30 WHERE price = 3;
DELETE FROM cards WHERE price = 2;
