package io.lockstep.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.MySqlServer;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Runs random DDL on a real server, and compares what the translator makes of each statement. */
final class RandomDdlRun {
    private static final int STATEMENTS = 200;

    private RandomDdlRun() {}

    static void compare(MySqlServer server, long seed, UnaryOperator<String> respell) throws SQLException {
        RandomDdl random = new RandomDdl(seed);
        try (MySqlComparison comparison = new MySqlComparison(server)) {
            comparison.follow("CREATE DATABASE other CHARSET latin1");
            for (int taken = 1; taken <= STATEMENTS; taken++) {
                followOne(comparison, () -> respell.apply(random.statement(comparison.schema())));
                comparison.schema().tables().values().stream()
                        .sorted(Comparator.comparing(table -> table.id().toString()))
                        .filter(table -> comparison.count(table) < 6)
                        .forEach(table -> comparison.attempt(random.insert(table)));
                if (taken % 5 == 0) {
                    comparison.attempt(random.setting());
                }
                if (taken % 40 == 0) {
                    comparison.forget();
                }
            }
            assertThat(comparison.disagreements()).isEmpty();
            assertThat(comparison.undecided()).hasSizeLessThan(STATEMENTS / 10);
        }
    }

    private static void followOne(MySqlComparison comparison, Supplier<String> statements) {
        for (int tries = 0; tries < 1000; tries++) {
            if (comparison.offer(statements.get())) {
                return;
            }
        }
        throw new AssertionError("The server refuses every statement");
    }
}
