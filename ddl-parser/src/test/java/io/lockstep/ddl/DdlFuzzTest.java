package io.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.lockstep.ddl.apply.DdlOutcome;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.model.Problem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever the text, the answer is an outcome or a short halt, and it comes soon. */
class DdlFuzzTest {
    private static final int HUGE = 200_000;
    private static final List<String> NOISE = RandomColumns.split("""
            (|)|()|,|'|"|`|``|''|\\|/*|*/|/*!|/*!80000|--|#|.|;|=|-|0|0x|x'|1e999999999|99999999999|4294967296|\0|\uD83D|NULL|DEFAULT
            SET|KEY|AS|ALL|PARTITION|MAXVALUE|CHARSET|BINARY|COLUMN|CONSTRAINT|REFERENCES|FIRST|AFTER|ENUM|TO|IF EXISTS""");

    private final Replay replay = new Replay(
            "CREATE TABLE t0 (a INT PRIMARY KEY, b INT NOT NULL, c VARCHAR(9), UNIQUE (b))",
            "CREATE TABLE t1 (a INT, b INT, c DATE) PARTITION BY RANGE (a) (PARTITION p0 VALUES LESS THAN (1))");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void answersMutatedStatements(boolean mariaDb) {
        if (mariaDb) {
            replay.under(new DdlSession(
                    "app", 0, 101100, null, "utf8mb4_general_ci", "utf8mb4_general_ci", true, false, true, Map.of()));
        }
        long seed = Long.getLong("lockstep.seed", 1);
        Random random = new Random(seed);
        RandomDdl ddl = new RandomDdl(seed);
        int rounds = Integer.getInteger("lockstep.rounds", 10_000);
        int halts = 0;
        for (int round = 0; round < rounds; round++) {
            MySqlSchema schema = replay.schema();
            String statement = ddl.statement(schema);
            String sql = mutated(
                    mariaDb ? AgainstMariaDbTest.respell(statement, random) : statement, ddl.statement(schema), random);
            try {
                halts += halts(sql) ? 1 : 0;
            } catch (RuntimeException crash) {
                throw new AssertionError("Seed " + seed + ": " + sql, crash);
            }
        }
        assertThat(halts).isBetween(rounds / 10, rounds * 9 / 10);
    }

    static Stream<Named<String>> monsters() {
        String add = "ALTER TABLE t0 ADD x ";
        return Stream.of(
                Named.of("nested default", add + "INT DEFAULT " + "(".repeat(HUGE) + "1" + ")".repeat(HUGE)),
                Named.of("open brackets", add + "INT AS " + "(".repeat(HUGE)),
                Named.of("nested query", "CREATE TABLE u " + "(".repeat(HUGE) + "SELECT 1" + ")".repeat(HUGE)),
                Named.of("nested comments", add + "INT " + "/*!99999 /* ".repeat(HUGE)),
                Named.of("long expression", add + "INT AS (" + "a + ".repeat(HUGE) + "1)"),
                Named.of("long comment", add + "INT COMMENT '" + "\\'".repeat(HUGE * 40) + "'"),
                Named.of("long number", add + "DECIMAL(" + "9".repeat(HUGE) + ") DEFAULT " + "9".repeat(HUGE)),
                Named.of("long bits", add + "BIT(8) DEFAULT 0x" + "F".repeat(HUGE)),
                Named.of("wide bits", add + "BIT(2000000000) DEFAULT 1"),
                Named.of("wide binary", add + "BINARY(2000000000) NOT NULL"),
                Named.of("wide scale", add + "DECIMAL(9, 2000000000) DEFAULT 1"),
                Named.of("endless expression", add + "INT AS (" + "a + ".repeat(HUGE * 40) + "1)"),
                Named.of("many attributes", add + "INT" + " NULL".repeat(HUGE)),
                Named.of("many strings", add + "INT COMMENT " + "'a' ".repeat(HUGE)),
                Named.of("many labels", add + "ENUM(" + list(65_535, "'l%d'") + ")"),
                Named.of("many columns", "CREATE TABLE u (" + list(4096, "c%d INT NOT NULL DEFAULT 0") + ")"),
                Named.of("too many columns", "CREATE TABLE u (" + list(100_000, "c%d INT UNIQUE") + ")"),
                Named.of("many keys", "ALTER TABLE t0 " + list(8000, "ADD KEY (a) COMMENT '%d'")),
                Named.of(
                        "many partitions",
                        "ALTER TABLE t0 PARTITION BY LIST (a) (" + list(8192, "PARTITION p%1$d VALUES IN (%1$d)")
                                + ")"),
                Named.of("many renames", "RENAME TABLE " + list(20_000, "t0 TO s%1$d, s%1$d TO t0")),
                Named.of("many drops", "DROP TABLE " + list(200_000, "t%d")),
                Named.of("huge insert", "UPDATE t0 SET a = 1 WHERE b IN (" + list(HUGE * 5, "%d") + ")"),
                Named.of("huge routine", "CREATE PROCEDURE p() BEGIN " + "DO 1;".repeat(HUGE * 40) + " END"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("monsters")
    void answersHugeStatementsSoon(String sql) {
        assertTimeoutPreemptively(Duration.ofSeconds(60), () -> halts(sql));
    }

    private boolean halts(String sql) {
        try {
            DdlOutcome outcome = replay.apply(sql);
            assertThat(outcome.changed())
                    .allMatch(table -> table.tableSchema(column -> true).names().containsAll(table.key()));
            return false;
        } catch (Problem.Halt halt) {
            assertThat(halt.getMessage()).contains("ignore.ddl.regex").hasSizeLessThan(5000);
            return true;
        }
    }

    private static String mutated(String sql, String donor, Random random) {
        List<String> pieces = new ArrayList<>(List.of(sql.split("\\b")));
        List<String> donated = List.of(donor.split("\\b"));
        for (int edits = random.nextInt(4); edits > 0 && !pieces.isEmpty(); edits--) {
            int at = random.nextInt(pieces.size());
            switch (random.nextInt(5)) {
                case 0 -> pieces.remove(at);
                case 1 -> pieces.subList(at, pieces.size()).clear();
                case 2 -> pieces.addAll(at, donated.subList(random.nextInt(donated.size()), donated.size()));
                case 3 -> pieces.set(at, NOISE.get(random.nextInt(NOISE.size())));
                default -> pieces.add(at, " " + NOISE.get(random.nextInt(NOISE.size())) + " ");
            }
        }
        return String.join("", pieces);
    }

    private static String list(int count, String format) {
        return IntStream.range(0, count).mapToObj(format::formatted).collect(Collectors.joining(", "));
    }
}
