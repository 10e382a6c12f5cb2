-- A slot of the same name that was made later is no continuation of the old one.
CREATE TABLE notes (id int PRIMARY KEY, body text);
INSERT INTO notes VALUES (1, 'one'), (2, 'two');
-- @start
-- @stop
SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots WHERE active AND database = current_database();
SELECT pg_drop_replication_slot('lockstep_parity');
DELETE FROM notes WHERE id = 1;
SELECT pg_create_logical_replication_slot('lockstep_parity', 'pgoutput');
-- @start
UPDATE notes SET body = 'after the gap';
