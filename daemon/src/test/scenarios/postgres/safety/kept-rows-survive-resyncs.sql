-- A copy of a keyless table neither loses nor doubles a row that was kept, also where a new column has computed values.
CREATE TABLE events (n INT, note VARCHAR(10));
ALTER TABLE events REPLICA IDENTITY FULL;
INSERT INTO events VALUES (1, 'a'), (2, 'b'), (2, 'b'), (3, 'c'), (3, 'c'), (NULL, NULL);
-- @config ignore_delete: true
-- @start
-- @skip app.events
DELETE FROM events WHERE n < 3;
INSERT INTO events VALUES (2, 'b');
-- @sync
-- @run resync --table events => 0
-- @run resync --table events => 0
-- @expect SELECT arraySort(groupArray(ifNull(n, 0))) FROM app.events FINAL => [0,1,2,2,2,3,3]
ALTER TABLE events ADD twice INT GENERATED ALWAYS AS (2 * n) STORED;
-- @expect SELECT count(), sum(twice) FROM app.events FINAL => 7 16
ALTER TABLE events ALTER twice DROP EXPRESSION;
-- @sync
UPDATE events SET note = 'd' WHERE n = 3;
-- @expect SELECT count(), countIf(note = 'd') FROM app.events FINAL => 7 2
