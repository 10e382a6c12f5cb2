-- The log has a virtual column as the writer's time zone computed it. The replica has it in UTC, like a copy.
CREATE TABLE days (id INT PRIMARY KEY, at TIMESTAMP NULL, morning INT AS (IF(HOUR(At) < 12, NULL, 1)), n INT);
CREATE TABLE epochs (id INT PRIMARY KEY, s INT, shown VARCHAR(30) AS (FROM_UNIXTIME(s)));
CREATE TABLE moments (id INT PRIMARY KEY, wall DATETIME, at TIMESTAMP AS (wall) NULL);
CREATE TABLE documents (id INT PRIMARY KEY, doc JSON, at DATETIME AS (doc ->> '$.at'));
CREATE TABLE keyless (`début` TIMESTAMP NULL, day DATE AS (DATE(`début`)));
CREATE TABLE later (id INT PRIMARY KEY, at TIMESTAMP NULL);
INSERT INTO days (id, at) VALUES (1, '2024-03-01 23:00:00'), (2, '2024-03-01 23:00:00');
-- @start
SET time_zone = '+09:00';
INSERT INTO days (id, at) VALUES (3, '2024-03-02 08:00:00');
UPDATE days SET id = 4, n = 1 WHERE id = 1;
DELETE FROM days WHERE id = 2;
INSERT INTO epochs (id, s) VALUES (1, 1709334000);
INSERT INTO moments (id, wall) VALUES (1, '2024-03-02 08:00:00');
INSERT INTO documents (id, doc) VALUES (1, '{"at": "2024-03-02 08:00:00+02:00"}');
INSERT INTO keyless (`début`) VALUES ('2024-03-02 08:00:00');
ALTER TABLE later ADD hour INT AS (HOUR(at));
-- @sync
-- @stop
SET time_zone = '+09:00';
INSERT INTO later (id, at) VALUES (1, '2024-03-02 08:00:00');
INSERT INTO epochs (id, s) VALUES (2, 1709334000);
RENAME TABLE epochs TO renamed;
-- @start
