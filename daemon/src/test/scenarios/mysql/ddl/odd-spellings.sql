-- Synonyms, keywords as names, and clauses in forms that few people write mean what they mean to MySQL.
create table Gear(id int4 key, `first` middleint, after int1 zerofill, comment national character varying(9));
insert into Gear values (1,1,1,'é'),(2,2,2,'b'),(3,3,3,null);
-- @start
alter table app.Gear add(date long varchar,text fixed(5,1)not null default .5,serial nchar(2)default N'ü'),algorithm copy,lock shared;
ALTER TABLE`Gear`CHANGE`first`1st INT8 SIGNED AFTER after,ADD engine FLOAT(30) DEFAULT -1e-2 COLUMN_FORMAT FIXED FIRST;
insert into Gear (id, 1st, date) values (4,-9000000000,'long');
alter table Gear add plain char(3) ascii binary default 'a' 'b', add raw char(2) byte default 0x41, add wide varchar(4) unicode default 'ю';
alter table Gear add n int constraint small check (n < 9) not enforced default +7 invisible, drop after restrict;
-- @sync
SET SESSION sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES';
ALTER TABLE "Gear" ADD "r""" REAL DEFAULT 0.1, ADD path VARCHAR(9) DEFAULT 'c:\n\', RENAME = "gear";
INSERT INTO gear (id) VALUES (5);
PREPARE widen FROM 'ALTER TABLE gear MODIFY n BIGINT DEFAULT 8';
EXECUTE widen;
CREATE PROCEDURE grow() ALTER TABLE gear ADD late BOOL DEFAULT TRUE;
PREPARE grow FROM 'CALL grow()';
EXECUTE grow;
RENAME TABLES gear TO Gear;
INSERT INTO Gear (id) VALUES (6);
-- @sync
USE mysql;
ALTER TABLE app.Gear RENAME COLUMN COMMENT TO remark;
UPDATE app.Gear SET remark = 'far' WHERE id = 2;
