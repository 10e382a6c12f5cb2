package io.lockstep.source.mysql.read;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.mysql.InMemoryReplica;
import io.lockstep.source.mysql.OnSharedMySql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MySqlReaderTest extends OnSharedMySql {
    private static final Map<String, String> KEYS = Map.ofEntries(
            Map.entry("BIGINT UNSIGNED", "18446744073709551615 - n * n * n"),
            Map.entry("INT", "n - 20"),
            Map.entry("DECIMAL(30,10)", "(n - 20) / 7"),
            Map.entry("FLOAT", "n / 7"),
            Map.entry("DOUBLE", "n / 7e0"),
            Map.entry("BIT(64)", "18446744073709551615 - n"),
            Map.entry("YEAR", "IF(n = 1, 0, 1950 + n)"),
            Map.entry("DATE", "IF(n = 1, '0000-00-00', CONCAT(2000 + n, '-0', n % 3, '-31'))"),
            Map.entry("TIMESTAMP(3)", "FROM_UNIXTIME(n * 1000.5)"),
            Map.entry("TIME(2)", "SEC_TO_TIME((n - 20) * 30000.25)"),
            Map.entry("VARCHAR(40)", "CONCAT(ELT(n % 4 + 1, 'a', 'É', '''', '\\\\'), n)"),
            Map.entry("VARCHAR(40) CHARSET latin1", "CONCAT(ELT(n % 3 + 1, 'ä', 'Z', '€'), n)"),
            Map.entry("CHAR(40) CHARSET utf16 COLLATE utf16_bin", "CONCAT(ELT(n % 3 + 1, '😀', 'Z', 'ｱ'), n)"),
            Map.entry("BINARY(16)", "UNHEX(LEFT(SHA2(n, 256), 30))"),
            Map.entry("ENUM('z','10','a','2')", "n % 4 + 1"),
            Map.entry("SET('z','y','x')", "n % 8"));

    @Test
    void rangesAndKeysFindEveryRowOnceWhateverTheKey() {
        List<String> types = List.copyOf(KEYS.keySet());
        sql(IntStream.range(0, types.size())
                .mapToObj(i -> """
                        CREATE TABLE t%1$d (k %2$s, n INT, PRIMARY KEY (k, n));
                        INSERT INTO t%1$d WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 40)
                            SELECT %3$s, n FROM s;""".formatted(i, types.get(i), KEYS.get(types.get(i))))
                .collect(joining("\n", "SET sql_mode = 'ALLOW_INVALID_DATES';", "")));
        TableReader reader = mirror.start(source()).stream().reader();
        for (int i = 0; i < types.size(); i++) {
            TableSchema table = mirror.schemas.get(InMemoryReplica.table("t" + i));
            List<Row> all = mirror.rows("t" + i);
            assertThat(inRanges(reader, table, 7)).as(types.get(i)).hasSize(40).hasSameElementsAs(all);
            List<Row> found = new ArrayList<>();
            reader.read(table, table.key(), all, found::add);
            assertThat(found).as(types.get(i)).containsExactlyInAnyOrderElementsOf(all);
        }
    }

    @Test
    void splitsDenseAndSparseIntegers() {
        sql("""
                SET cte_max_recursion_depth = 9000;
                CREATE TABLE t (id BIGINT PRIMARY KEY);
                INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 9000)
                    SELECT IF(n < 5000, n, n * 1000000007) FROM s""");
        TableReader reader = mirror.start(source()).stream().reader();
        assertThat(inRanges(reader, mirror.schemas.get(InMemoryReplica.table("t")), 2000))
                .isEqualTo(mirror.rows("t"));
    }

    private static List<Row> inRanges(TableReader reader, TableSchema table, int size) {
        List<Row> rows = new ArrayList<>();
        List<String> after = null;
        do {
            List<String> upTo = reader.split(table, after, size);
            int before = rows.size();
            reader.read(table, new TableReader.KeyRange(after, upTo), null, rows::add);
            assertThat(rows.size() - before).isLessThanOrEqualTo(size);
            after = upTo;
        } while (after != null);
        return rows;
    }

    @Test
    void refusesAConditionThatDoesNotSuitTheTable() {
        sql("CREATE TABLE t (id INT PRIMARY KEY)");
        TableReader reader = mirror.start(source()).stream().reader();
        TableSchema table = mirror.schemas.get(InMemoryReplica.table("t"));
        assertThatThrownBy(() -> reader.read(table, TableReader.KeyRange.ALL, "missing > 1", row -> {}))
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContainingAll("app.t", "missing");
    }
}
