-- Quotes, backslashes and SQL in names, labels, defaults and comments stay text through every kind of change.
CREATE TABLE `it's\` (`k\` INT PRIMARY KEY, `a'b` VARCHAR(20), `c``d` INT, `{e:f} ?` ENUM('x\\','y''z','p,q'));
INSERT INTO `it's\` VALUES (1,'a',1,'x\\'),(2,'b',2,'y''z'),(3,'c',3,'p,q');
-- @start
ALTER TABLE `it's\` ADD `); DROP TABLE t -- x` VARCHAR(40) DEFAULT '\\''); DROP TABLE t -- \n\0?{x}' COMMENT '''\\',
  ADD `"\n` ENUM('\\''','`') NOT NULL, ADD `a.b` INT DEFAULT 4, ADD `%s$1\1` VARBINARY(4) DEFAULT 0x5C2700FF;
ALTER TABLE `it's\` RENAME COLUMN `a'b` TO `c``d`, RENAME COLUMN `c``d` TO `a'b`;
INSERT INTO `it's\` (`k\`) VALUES (4);
-- @sync
ALTER TABLE `it's\` MODIFY `a'b` BIGINT FIRST, DROP `a.b`, RENAME TO `/* "x" */ ``y`;
UPDATE `/* "x" */ ``y` SET `{e:f} ?` = 'x\\' WHERE `k\` = 2;
-- @sync
ALTER TABLE `/* "x" */ ``y` CHANGE `k\` `k'\'` VARCHAR(5);
DELETE FROM `/* "x" */ ``y` WHERE `k'\'` = '3';
CREATE TABLE `child\'` (`i'd` INT PRIMARY KEY, `p\` VARCHAR(5), FOREIGN KEY (`p\`) REFERENCES `/* "x" */ ``y` (`k'\'`) ON DELETE CASCADE);
INSERT INTO `child\'` VALUES (1,'1'),(2,'2');
-- @sync
DELETE FROM `/* "x" */ ``y` WHERE `k'\'` = '1';
-- @sync
TRUNCATE `child\'`;
-- @sync
DROP TABLE `child\'`;
