package io.lockstep.config.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.lockstep.config.Config;
import io.lockstep.model.Problem;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The smallest configurations, with further keys given as {@code key=value}. */
final class SampleConfigs {
    static final String ALTINITY = "offset.storage.jdbc.url=jdbc:clickhouse://ch:8123/old";
    static final String YAML = "database.hostname: db\ndatabase.user: u\nclickhouse.server.url: ch\n";

    private SampleConfigs() {}

    static Config mysql(String... more) {
        Map<String, String> keys =
                new HashMap<>(Map.of("database.hostname", "db", "database.user", "u", "clickhouse.server.url", "ch"));
        Stream.of(more).map(pair -> pair.split("=", 2)).forEach(pair -> keys.put(pair[0], pair[1]));
        return ConfigLoader.fromMap(keys);
    }

    static Config postgres(String... more) {
        return mysql(
                Stream.concat(Stream.of("database.dbname=app"), Stream.of(more)).toArray(String[]::new));
    }

    static String refusal(Runnable load) {
        Problem.Refusal refusal = catchThrowableOfType(Problem.Refusal.class, load::run);
        assertThat(refusal).as("a refusal").isNotNull().hasNoCause();
        return refusal.getMessage();
    }
}
