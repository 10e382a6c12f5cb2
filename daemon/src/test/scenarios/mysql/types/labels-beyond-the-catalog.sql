-- Labels that the catalog prints as question marks, and text in rarer character sets, arrive as a read gives them.
CREATE TABLE moods (id INT PRIMARY KEY, face ENUM('😀','😢','why?'), tags SET('🌧','dry'),
  jp VARCHAR(10) CHARSET sjis, euc VARCHAR(10) CHARSET ujis, cn VARCHAR(10) CHARSET gb18030, two CHAR(5) CHARSET ucs2, four CHAR(5) CHARSET utf32);
INSERT INTO moods VALUES (1,'😀','🌧,dry','表ｱ\\','丂ｱ','😀乗','Ω ','𝄞'),(2,'why?','dry','','','','','');
-- @start
INSERT INTO moods SELECT id + 10, face, tags, jp, euc, cn, two, four FROM moods;
UPDATE moods SET face = 2 WHERE id = 2;
DELETE FROM moods WHERE id = 1;
