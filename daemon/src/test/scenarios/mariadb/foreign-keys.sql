-- A reference with no columns names those of the child. Aria and MEMORY take foreign keys and forget them.
CREATE TABLE parent (id INT PRIMARY KEY, code INT UNIQUE);
INSERT INTO parent VALUES (1, 2), (2, 1);
-- @start
CREATE TABLE by_code (code INT PRIMARY KEY, FOREIGN KEY (code) REFERENCES parent ON DELETE CASCADE);
CREATE TABLE aria (id INT PRIMARY KEY REFERENCES parent (id) ON DELETE CASCADE) ENGINE = Aria;
CREATE TABLE memory (id INT PRIMARY KEY REFERENCES parent (id) ON DELETE CASCADE) ENGINE = MEMORY;
-- @sync
ALTER TABLE aria ENGINE = InnoDB;
ALTER TABLE memory ENGINE = InnoDB;
SET default_storage_engine = Aria;
CREATE TABLE by_default (id INT PRIMARY KEY REFERENCES parent (id) ON DELETE CASCADE);
INSERT INTO by_code VALUES (1), (2);
INSERT INTO aria VALUES (1);
INSERT INTO memory VALUES (1);
INSERT INTO by_default VALUES (1);
-- @sync
DELETE FROM parent WHERE id = 1;
