-- The pipeline comes up idle, every time, until it is told to start.
CREATE TABLE loans (id INT PRIMARY KEY);
INSERT INTO loans VALUES (1);
-- @config skip_replica_start: true
-- @launch
-- @logged (?i)paused
-- @expect EXISTS TABLE app.loans => 0
-- @run start_replica => 0
-- @sync
