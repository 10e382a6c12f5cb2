package io.lockstep.source.mysql.value;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.source.mysql.OnSharedMySql;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The stream must give the very values that a read gives, and so must never need one. */
class MySqlValuesTest extends OnSharedMySql {
    private static final String LAX = "SET sql_mode = 'ALLOW_INVALID_DATES';";

    private final Random random = new Random(20_260_101);
    private final StringBuilder script = new StringBuilder(LAX);
    private int tables;

    private void column(String type, Stream<String> values) {
        String table = "t" + tables++;
        script.append("CREATE TABLE %s (id INT AUTO_INCREMENT PRIMARY KEY, v %s, guard INT DEFAULT 7);"
                .formatted(table, type));
        script.append(values.collect(joining("),(", "INSERT IGNORE INTO " + table + " (v) VALUES (NULL),(", ");\n")));
    }

    private void column(String type, String values) {
        column(type, Stream.of(values.split(" ; ")));
    }

    private void assertStreamed() {
        mirror.start(source());
        sql(script.toString());
        mirror.assertEqualsSource();
        assertThat(mirror.schemas).hasSize(tables);
        assertThat(mirror.copied).isEmpty();
        assertThat(mirror.delivered(Change.RequestRefetch.class)).isEmpty();
    }

    private String digits(int count) {
        return random.ints(count, 0, 10).mapToObj(Integer::toString).collect(joining());
    }

    private String sign() {
        return random.nextBoolean() ? "-" : "";
    }

    private Stream<String> some(Supplier<String> value) {
        return Stream.generate(value).limit(300);
    }

    private Stream<String> doubles() {
        return Stream.concat(
                some(() -> sign() + (1 + random.nextInt(9)) + "." + digits(random.nextInt(18)) + "e"
                        + (random.nextInt(50) - 25)),
                random.longs(300)
                        .mapToDouble(Double::longBitsToDouble)
                        .filter(Double::isFinite)
                        .mapToObj("%.17e"::formatted));
    }

    @Test
    void numbers() {
        for (String type : List.of("TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT")) {
            for (String kind : List.of("", " UNSIGNED", "(25) ZEROFILL")) {
                column(type + kind, "0 ; 1 ; -1 ; 1e30 ; -1e30");
            }
        }
        for (int[] size :
                new int[][] {{1, 0}, {1, 1}, {9, 0}, {9, 9}, {12, 2}, {18, 9}, {19, 0}, {30, 30}, {65, 0}, {65, 30}}) {
            column(
                    "DECIMAL(%d,%d)".formatted(size[0], size[1]),
                    some(() -> sign() + "0" + digits(random.nextInt(size[0] - size[1] + 1)) + "." + digits(size[1])));
        }
        column("DECIMAL(20,3) ZEROFILL", "0 ; 1.5");
        List.of("FLOAT", "DOUBLE", "FLOAT(9,3)", "DOUBLE(20,4)").forEach(type -> column(type, doubles()));
        column("FLOAT", "-0e0 ; 1e-45");
        List.of(1, 7, 8, 9, 33, 64).forEach(bits -> column("BIT(" + bits + ")", "0 ; 1 ; 5 ; 18446744073709551615"));
        column("YEAR", "0 ; 1901 ; 2155");
        assertStreamed();
    }

    @Test
    void datesAndTimes() {
        String odd =
                "'0000-00-00' ; '2020-00-15' ; '2021-02-31' ; '0000-01-01' ; '0001-01-01' ; '1582-10-10' ; '9999-12-31'";
        column("DATE", odd);
        for (int scale = 0; scale <= 6; scale++) {
            column("DATETIME(" + scale + ")", odd + " ; '1969-12-31 23:59:58.123456' ; '0000-00-00 01:02:03'");
            column("TIMESTAMP(" + scale + ")", "0 ; '1970-01-01 00:00:01' ; '2038-01-19 03:14:06.654321'");
            column(
                    "TIME(" + scale + ")",
                    "0 ; '-838:59:59' ; '838:59:59' ; '-00:00:00.5' ; '-00:00:00.000001' ; '-1:0:0'");
            column("TIME(" + scale + ")", some(() -> "'%s%d:%d:%d.%s'"
                    .formatted(sign(), random.nextInt(838), random.nextInt(60), random.nextInt(60), digits(6))));
        }
        assertStreamed();
    }

    @Test
    void textInEveryCharacterSet() {
        String everything = IntStream.concat(
                        IntStream.range(1, 0x500),
                        IntStream.concat(
                                IntStream.of(0x1F600, 0x20AC, 0x2122, 0xFF71), random.ints(900, 0x2000, 0xD7FF)))
                .mapToObj("%08x"::formatted)
                .collect(joining("", "CONVERT(_utf32 x'", "' USING "));
        sql("SELECT CHARACTER_SET_NAME FROM information_schema.CHARACTER_SETS")
                .lines()
                .forEach(charset -> {
                    String bytes =
                            IntStream.range(0, 256).mapToObj("%02x"::formatted).collect(joining("", "x'", "'"));
                    column("TEXT CHARSET " + charset, Stream.of(everything + charset + ")", bytes, "''"));
                    column("CHAR(200) CHARSET " + charset, "' a  ' ; '' ; 'a\\0'");
                });
        assertStreamed();
    }

    @Test
    void labelsAndGeometries() {
        String many = IntStream.range(0, 300).mapToObj("'l%d'"::formatted).collect(joining(","));
        String members = IntStream.range(0, 64).mapToObj("'m%d'"::formatted).collect(joining(","));
        column("ENUM(" + many + ")", "1 ; 300 ; 'none'");
        column("ENUM('a,b','it''s','back\\\\slash','é','') CHARSET latin1", "1 ; 2 ; 3 ; 4 ; 5");
        column("SET(" + members + ")", "0 ; 5 ; 18446744073709551615");
        column("SET('','a','b')", "1 ; 3 ; 7 ; 6");
        column("GEOMETRY", "ST_GeomFromText('POINT(1 2)', 4326) ; ST_GeomFromText('LINESTRING(0 0,1 1)')");
        column("VARBINARY(256)", "x'00' ; REPEAT(x'FF', 256)");
        assertStreamed();
    }

    @Test
    void json() {
        column("JSON", doubles().map("JSON_ARRAY(%s)"::formatted));
        column("JSON", IntStream.rangeClosed(-30, 30).mapToObj("JSON_ARRAY(1e%1$d, 2e%1$d, 1.25e%1$d)"::formatted));
        column("JSON", """
                'null' ; 'true' ; '[0.0, -0.0, 5e-324, 1e-323, 1234567890123456.5, 1.7976931348623157e308]' ; '{}' ; \
                '[-32768, 65535, -2147483648, 4294967295, -9223372036854775808, 18446744073709551615]' ; \
                JSON_ARRAY(CAST(5 AS UNSIGNED), CAST(70000 AS UNSIGNED), 0.00, -0.05, 1.500, 123456789012345678901234567890.5) ; \
                JSON_ARRAY(DATE'2020-02-29', TIME'-838:59:58.5', TIMESTAMP'9999-12-31 23:59:59.999999', TIME'1:2:3') ; \
                JSON_ARRAY(x'00FF', b'101', CAST(REPEAT('z', 200) AS BINARY), CAST(REPEAT('z', 57) AS BINARY), x'') ; \
                JSON_OBJECT('k"\\\\', CONVERT(x'000108090A0B0C0D1F7F2FF09F9880' USING utf8mb4), '', JSON_OBJECT()) ; \
                JSON_OBJECT('big', REPEAT('x', 70000), 'n', JSON_ARRAY(70000, -70000, true, REPEAT('y', 70000))) ; \
                CONCAT(REPEAT('[', 99), REPEAT(']', 99))""");
        script.append(
                "UPDATE t2 SET v = JSON_REMOVE(JSON_SET(v, '$.big', 'short'), '$.n[0]') WHERE v->'$.big' IS NOT NULL;");
        column("JSON NOT NULL", "'1'");
        assertStreamed();
    }

    @Test
    void labelsThatTheCatalogCannotPrintAreRead() {
        sql("CREATE TABLE t (id INT PRIMARY KEY, e ENUM('a','😀'), s SET('a','😀'))");
        mirror.start(source());
        sql("INSERT INTO t VALUES (1,1,1),(2,2,1),(3,1,3)");
        mirror.assertEqualsSource();
        assertThat(mirror.delivered(Change.RequestRefetch.class))
                .flatMap(Change.RequestRefetch::keys)
                .containsExactly(new Row(2L), new Row(3L));
    }
}
