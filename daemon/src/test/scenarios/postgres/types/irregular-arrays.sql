-- Arrays of other dimensions than declared, with other lower bounds or with far-out elements keep every element.
CREATE DOMAIN cents AS numeric(8,2);
CREATE TABLE grids (id int PRIMARY KEY, flat int[], square int[][], boxes box[], sums cents[], days date[], words text[]);
INSERT INTO grids VALUES (1, '[0:2]={7,8,9}', '{{1,2},{3,4}}', '{(1,1),(0,0);(3,3),(2,2)}', '{1.50}', '{infinity,2024-01-01}', '{a}');
CREATE TABLE copied AS SELECT 1 AS id, ARRAY[[1,2],[3,NULL]] AS cells;
-- @start
INSERT INTO grids SELECT 2, flat, square, boxes, sums, days, words FROM grids;
-- @sync
INSERT INTO grids VALUES (3, '{{1},{2}}', '{5,6}', '{}', '{NaN,2}', NULL, ARRAY[['q"q', E'tab\t'], [NULL, '雪']]);
UPDATE grids SET flat = '[-1:0]={1,NULL}' WHERE id = 1;
