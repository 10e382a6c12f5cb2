package io.lockstep.ddl;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.StringTypes;
import java.util.List;
import java.util.Random;

/** Column definitions and values in many spellings. MySQL refuses some, which costs nothing. */
final class RandomColumns {
    static final List<String> CHARSETS = split("""
            CHARSET latin1|CHARACTER SET utf8mb4|CHARSET utf8|CHAR SET ascii|CHARACTER SET 'gbk'|CHARSET utf16|CHARSET binary
            CHARSET utf8mb4 COLLATE utf8mb4_bin|CHARSET latin1 COLLATE latin1_german2_ci|CHARSET cp1251|CHARSET ucs2""");

    private static final List<String> ENCODINGS = split("""
            BINARY|ASCII|UNICODE|BYTE|ASCII BINARY|BINARY ASCII|COLLATE utf8mb4_unicode_ci|COLLATE latin1_bin|COLLATE `utf8_bin`
            BINARY CHARSET latin1|CHARSET utf8 BINARY|COLLATE binary""");

    private static final List<Family> FAMILIES = List.of(
            new Family("""
                    TINYINT|SMALLINT|MEDIUMINT|INT|INT|INT|BIGINT|INTEGER(11)|INT UNSIGNED|TINYINT(3) ZEROFILL|BIGINT UNSIGNED|BOOL
                    INT1|INT2 SIGNED|INT3 UNSIGNED|INT4|INT8|MIDDLEINT|boolean|SMALLINT SIGNED UNSIGNED|SERIAL""", """
                    0|1|2|3|-1|+7|'12'|' 5'|1.5|'2.5'|1e2|TRUE|false|0x10|b'101'|007|-128|255|40000|2147483647|-9223372036854775808
                    18446744073709551615|'-0'|(1 + 2)|(4)"""),
            new Family("""
                    DECIMAL|DECIMAL(5)|DEC(6,2)|NUMERIC(10, 2)|FIXED(20,6)|DECIMAL(65,30)|DECIMAL(6,2) UNSIGNED|DECIMAL(0)|DECIMAL(4,4)
                    FLOAT|FLOAT(10)|FLOAT(30)|FLOAT(7,2)|DOUBLE|DOUBLE PRECISION|REAL|DOUBLE(10,3)|FLOAT4|FLOAT8|FLOAT UNSIGNED""", """
                    0|-0.0|1|1.5|-2.25|.5|5.|0.1|'0.10'|1.005|999.999|1e3|-1e-2|16777217|0.30000000000000004|123456.789|TRUE|'-0'
                    1.00000005960464477539063"""),
            new Family("""
                    CHAR|CHAR(3)|CHARACTER(8)|VARCHAR(3)|VARCHAR(10)|VARCHAR(40)|VARCHAR(300)|CHAR VARYING(12)|NCHAR(4)|NVARCHAR(9)
                    NATIONAL CHAR(5)|NATIONAL VARCHAR(6)|NCHAR VARYING(7)|NATIONAL CHARACTER VARYING(5)|NCHAR VARCHAR(8)|TINYTEXT|TEXT
                    TEXT(70)|TEXT(20000)|MEDIUMTEXT|LONGTEXT|LONG|LONG VARCHAR|LONG CHAR VARYING|VARCHAR(30000)|CHAR(0)|VARCHAR(0)""", """
                    ''|'a'|'A'|'ab '|' a'|'abc   '|'é'|'€'|'饺'|'😀'|'it''s'|'a\\\\b'|'a\\nb'|'\\%'|"dq"|'a' 'b'|N'né'|_latin1'x'|_utf8mb4'é'|12
                    007|1.50|-3|TRUE|0x41|x'C3A9'|'NULL'|'\\0'|('x')|'a\\tb\\Z'|'-- /*'"""),
            new Family(
                    "BINARY|BINARY(3)|BINARY(5)|VARBINARY(3)|VARBINARY(20)|TINYBLOB|BLOB|BLOB(300)|MEDIUMBLOB|LONGBLOB|LONG VARBINARY",
                    "''|'a'|'a '|0xFF|x'00ff'|0x1|X''|b'1'|0b100000001|'é'|12|_binary'ab'|'\\0'"),
            new Family("""
                    ENUM('a','b')|ENUM('a','b','c')|ENUM('c','b','a')|ENUM('A','b ')|ENUM('','a')|ENUM('1','0','2')|ENUM('a','é','it''s')
                    ENUM('a','x\\\\y','p,q',"dq")|ENUM(0x61, 'b')|ENUM('a','A')|SET('a','b')|SET('a','b','c')|SET('c','a','b')|SET('1','2')
                    SET('a','é')|ENUM('a','я')""", "'a'|'b'|'c'|'A'|'b '|''|'c,a'|'a,a'|1|2|'1'|'0'|0|'é'|'it''s'"),
            new Family("DATE|DATETIME|DATETIME(3)|DATETIME(6)|TIMESTAMP|TIMESTAMP(2)|TIMESTAMP(6)|DATETIME(0)", """
                    '2020-01-02'|'2021-12-31 23:59:59'|'2022-01-01 00:00:00.5'|'1999-12-31 23:59:59.999999'|'1000-01-01'|'9999-12-31'|0
                    '0000-00-00'|'2020-00-15'|20200102|'20-1-2'|DATE '2020-03-04'|TIMESTAMP '2020-03-04 05:06:07'|CURRENT_TIMESTAMP|NOW()
                    '2020-01-02 03:04:05+02:00'|'1970-01-02 00:00:00'|'1582-10-10'|'2023-02-30'|(CURRENT_DATE)|LOCALTIME(6)"""),
            new Family(
                    "TIME|TIME(3)|TIME(6)|YEAR|YEAR(4)|BIT|BIT(4)|BIT(9)|BIT(64)",
                    "0|1|'0'|99|2024|'1999'|'10:11:12'|'-30:00:00'|'00:00:00.5'|'838:59:59'|'1:2'|'-00:00:01'|b'1'|b'1010'|0x01|TRUE|''"),
            new Family(
                    "JSON|GEOMETRY|POINT|POINT SRID 0|GEOMETRYCOLLECTION|GEOMCOLLECTION|LINESTRING|MULTIPOLYGON",
                    "('{}')|('[1, 2.0]')|(POINT(1, 2))|(JSON_OBJECT('a', 1))"));

    private static final List<String> ATTRIBUTES = split("""
            COMMENT 'NOT NULL, (x'|INVISIBLE|VISIBLE|UNIQUE|UNIQUE KEY|PRIMARY KEY|KEY|COLUMN_FORMAT FIXED|STORAGE DISK
            AUTO_INCREMENT UNIQUE|SERIAL DEFAULT VALUE|ON UPDATE CURRENT_TIMESTAMP|ON UPDATE NOW(6)|CHECK (1 = 1) NOT ENFORCED
            CONSTRAINT CHECK (TRUE)|REFERENCES t0 (a) ON DELETE CASCADE|NOT SECONDARY|SECONDARY_ENGINE_ATTRIBUTE = '{}'|NULL
            NOT NULL|COLLATE utf8mb4_bin|/*!80023 INVISIBLE */|/*!99999 NOT NULL */""");

    private final Random random;

    private record Family(List<String> types, List<String> values) {
        Family(String types, String values) {
            this(split(types), split(values));
        }
    }

    RandomColumns(Random random) {
        this.random = random;
    }

    static List<String> split(String choices) {
        return List.of(choices.split("[|\n]"));
    }

    /** Mostly of the same family as {@code like}, if there is one, so that a change is often a near miss of a widening. */
    String definition(MySqlColumn like, String input) {
        Family family = like == null || chance(6) ? pick(FAMILIES) : family(like);
        StringBuilder sql = new StringBuilder(pick(family.types()));
        if (sql.toString().matches("(CHAR|VARCHAR|\\w*TEXT|ENUM|SET|LONG$).*") && chance(3)) {
            sql.append(' ').append(pick(chance(2) ? CHARSETS : ENCODINGS));
        }
        boolean generated = input != null && chance(10);
        if (generated) {
            sql.append(pick(split(
                            " AS (#)| GENERATED ALWAYS AS (LENGTH(#)) STORED| AS (CONCAT(#, '')) VIRTUAL| AS (HEX(#)) STORED"))
                    .replace("#", input));
        }
        sql.append(pick(List.of("", "", " NULL", " NOT NULL", " not null")));
        if (!generated && chance(2)) {
            sql.append(" DEFAULT ").append(chance(12) ? "NULL" : pick(family.values()));
        }
        return chance(5) ? sql + " " + pick(ATTRIBUTES) : sql.toString();
    }

    String value(MySqlColumn column) {
        return chance(8) ? "NULL" : pick(family(column).values());
    }

    private static Family family(MySqlColumn column) {
        return FAMILIES.get(
                switch (column.dataType()) {
                    case "tinyint", "smallint", "mediumint", "int", "bigint" -> 0;
                    case "decimal", "float", "double" -> 1;
                    case "enum", "set" -> 4;
                    case "date", "datetime", "timestamp" -> 5;
                    case "time", "year", "bit" -> 6;
                    default -> StringTypes.isText(column) ? 2 : StringTypes.isBytes(column) ? 3 : 7;
                });
    }

    boolean chance(int oneIn) {
        return random.nextInt(oneIn) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
