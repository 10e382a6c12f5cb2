package io.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The followed definitions equal the catalog, and what is claimed of old rows is true of them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AgainstMySqlTest {
    private static final int STATEMENTS = 200;

    private static final Pattern DDL =
            Pattern.compile("(?i)\\s*(/\\*|(CREATE|ALTER|DROP|RENAME|TRUNCATE|OPTIMIZE|ANALYZE|PREPARE|EXECUTE)\\b)");

    private final MySqlServer server = MySqlServer.start();

    @AfterAll
    void stop() {
        server.close();
    }

    /** More with -Dlockstep.seeds=N, others with -Dlockstep.seed=FIRST. */
    LongStream seeds() {
        long first = Long.getLong("lockstep.seed", 1);
        return LongStream.range(first, first + Long.getLong("lockstep.seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void followsRandomDdl(long seed) throws SQLException {
        RandomDdl random = new RandomDdl(seed);
        try (MySqlComparison witness = new MySqlComparison(server)) {
            witness.follow("CREATE DATABASE other CHARSET latin1");
            for (int taken = 1; taken <= STATEMENTS; taken++) {
                followOne(witness, random);
                witness.schema().tables().values().stream()
                        .sorted(Comparator.comparing(table -> table.id().toString()))
                        .filter(table -> witness.count(table) < 6)
                        .forEach(table -> witness.attempt(random.insert(table)));
                if (taken % 5 == 0) {
                    witness.attempt(random.setting());
                }
                if (taken % 40 == 0) {
                    witness.forget();
                }
            }
            assertThat(witness.disagreements()).isEmpty();
            assertThat(witness.undecided()).hasSizeLessThan(STATEMENTS / 10);
        }
    }

    static Stream<Path> scenarios() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("../daemon/src/test/scenarios/mysql"))) {
            return files.filter(file -> file.toString().endsWith(".sql")).sorted().toList().stream();
        }
    }

    /** Only where definitions and keys are the subject do the rows come too: the others have many. */
    @ParameterizedTest
    @MethodSource("scenarios")
    void followsTheDdlOf(Path scenario) throws IOException, SQLException {
        boolean withRows =
                scenario.getParent().endsWith("ddl") || scenario.getParent().endsWith("keys");
        try (MySqlComparison witness = new MySqlComparison(server)) {
            for (String sql : Files.readString(scenario)
                    .replaceAll("(?m)^-- .*|(?<=;) -- .*", "")
                    .split(";\\n")) {
                if (DDL.matcher(sql).lookingAt()) {
                    witness.follow(sql);
                } else if (sql.strip()
                        .matches(withRows ? "(?s)(SET SESSION|USE|INSERT|UPDATE|DELETE) .*" : "(SET SESSION|USE) .*")) {
                    witness.attempt(sql);
                }
            }
            assertThat(witness.disagreements()).isEmpty();
        }
    }

    private static void followOne(MySqlComparison witness, RandomDdl random) {
        for (int tries = 0; tries < 1000; tries++) {
            if (witness.offer(random.statement(witness.schema()))) {
                return;
            }
        }
        throw new AssertionError("MySQL refuses every statement");
    }
}
