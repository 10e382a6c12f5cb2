package io.lockstep.config.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Pins the names of the configuration keys to {@code keys.txt}. Changing or removing a line there breaks users. */
class KeyNamesTest {
    @Test
    void everyPinnedKeyIsRead() throws IOException {
        List<String> pinned = Files.readAllLines(Path.of("src/test/resources/keys.txt"));
        // An empty value is valid for any optional key, and a key that is read counts as in effect.
        Map<String, String> given = new HashMap<>();
        pinned.forEach(key -> given.put(key, ""));
        given.putAll(Map.of("database.hostname", "db", "database.user", "u", "clickhouse.server.url", "ch"));

        Config config = ConfigLoader.fromMap(given);

        assertThat(config.values().keySet()).containsExactlyInAnyOrderElementsOf(pinned);
        assertThat(config.warnings()).isEmpty();
    }
}
