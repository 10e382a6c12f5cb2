-- Kills while an event keeps writing and the table is altered, swapped and rekeyed lose nothing.
CREATE TABLE ticks (id INT AUTO_INCREMENT PRIMARY KEY, n INT NOT NULL DEFAULT 0);
CREATE TABLE loose (n INT);
DELIMITER //
CREATE PROCEDURE churn(rounds INT) BEGIN
  DECLARE CONTINUE HANDLER FOR SQLEXCEPTION DO 0;
  WHILE rounds > 0 DO
    INSERT INTO ticks (n) VALUES (rounds % 50),(rounds % 9);
    UPDATE ticks SET n = n + 1 WHERE id % 17 = rounds % 17;
    DELETE FROM ticks WHERE id % 5 = 0 LIMIT 1;
    INSERT INTO loose (n) VALUES (rounds % 3);
    DELETE FROM loose WHERE n = rounds % 7 LIMIT 1;
    DO SLEEP(0.01);
    SET rounds = rounds - 1;
  END WHILE;
END//
DELIMITER ;
CALL churn(20);
-- @start
CREATE EVENT writer ON SCHEDULE EVERY 1 SECOND DO CALL churn(60);
ALTER TABLE ticks ADD seen DATETIME(6) DEFAULT NOW(6) FIRST;
ALTER TABLE loose ADD label VARCHAR(5) DEFAULT 'x';
-- @kill
-- @launch
ALTER TABLE ticks MODIFY id BIGINT AUTO_INCREMENT, ADD a INT DEFAULT 1, ADD b INT DEFAULT 2;
CREATE TABLE other LIKE ticks;
INSERT INTO other SELECT * FROM ticks WHERE id % 2 = 0;
RENAME TABLE ticks TO spare, other TO ticks, spare TO other;
-- @sleep 3
ALTER TABLE ticks RENAME COLUMN a TO b, RENAME COLUMN b TO a;
ALTER TABLE loose ADD id INT AUTO_INCREMENT PRIMARY KEY;
-- @kill
-- @launch
ALTER TABLE ticks DROP PRIMARY KEY, ADD PRIMARY KEY (id, a), MODIFY n DECIMAL(10,1) NOT NULL DEFAULT 0;
-- @sleep 3
ALTER TABLE loose DROP id;
TRUNCATE other;
-- @kill
-- @launch
ALTER TABLE ticks DROP seen;
-- @sleep 2
DROP EVENT writer;
-- @sleep 2
