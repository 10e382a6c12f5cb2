-- Labels that the catalog cannot print, or that depend on a character set, arrive as MySQL shows them.
CREATE TABLE moods (id INT PRIMARY KEY, face ENUM('😀','😢','?'), word ENUM('café','thé') CHARSET latin1);
INSERT INTO moods VALUES (1,'😀','café'),(2,'?','thé');
-- @start
-- @clickhouse ALTER TABLE app.moods ADD COLUMN local_tag String DEFAULT 'mine'
INSERT INTO moods VALUES (3,'😀','thé'),(4,'?',NULL);
-- @sync
ALTER TABLE moods ADD answer ENUM('да','нет') CHARSET cp1251 NOT NULL, ADD fruit SET('🍎','pear') DEFAULT 'pear';
INSERT INTO moods VALUES (5,'😀','café','нет','🍎,pear');
-- @sync
UPDATE moods SET answer = 'нет', fruit = '🍎' WHERE id = 1;
-- @expect SELECT DISTINCT local_tag FROM app.moods => mine
