package io.lockstep.config.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.TelemetryConfig;
import io.lockstep.model.TableId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TelemetryLoaderTest {
    private final Map<String, String> keys = new HashMap<>(Map.of("clickhouse.server.url", "ch"));

    @Test
    void theExampleReceivesOnLoopbackAndSamplesNothing() {
        TelemetryLoader loader = new TelemetryLoader(Path.of("examples/telemetry.yml"), Map.of());
        TelemetryConfig config = loader.load();
        assertThat(config.listening())
                .isEqualTo(new TelemetryConfig.Listening("127.0.0.1", 4317, 4318, null, 16 << 20, 64 << 20, 48 << 20));
        assertThat(config.routing().routes())
                .containsEntry("arrow_events_raw", new TableId("pg_stat_ch", "events_raw"))
                .containsEntry("arrow_ipc", new TableId("pg_stat_ch", "query_logs_arrow"));
        assertThat(config.source()).isNull();
        assertThat(config.warnings()).isEmpty();
        assertThat(loader.mentionsTelemetry()).isTrue();
        assertThat(loader.mentionsPipeline()).isFalse();
    }

    @Test
    void oneFileServesBothCommands() {
        keys.putAll(Map.of("database.hostname", "db", "database.user", "u", "config.keys.strict", "true"));
        keys.putAll(Map.of("table.exclude.list", "a.b", "telemetry.routes", "arrow_ipc=other.old"));
        TelemetryLoader loader = new TelemetryLoader(null, keys);
        assertThat(loader.load().routing().routes()).containsEntry("arrow_ipc", new TableId("other", "old"));
        assertThat(loader.load().source()).hasToString("db:3306");
        assertThat(loader.mentionsPipeline()).isTrue();
        assertThat(ConfigLoader.fromMap(keys).warnings()).isEmpty();
    }

    /** The page pins the keys' names. */
    @Test
    void everyDocumentedKeyIsRead() throws IOException {
        Pattern.compile("(?m)^\\| `(telemetry\\.[a-z.]+)`")
                .matcher(Files.readString(Path.of("../docs/telemetry.md")))
                .results()
                .forEach(row -> keys.put(row.group(1), ""));
        assertThat(keys).hasSize(17);
        assertThat(new TelemetryLoader(null, keys).load().warnings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            telemetry.otlp.address       | 0.0.0.0              | Set telemetry.otlp.token
            telemetry.otlp.grpc.port     | 4318                 | must differ
            telemetry.otlp.grpc.prot     | 1                    | Did you mean telemetry.otlp.grpc.port
            telemetry.otlp.buffer.bytes  | 1MiB                 | at least telemetry.otlp.max.request.bytes
            telemetry.routes             | a=b.c.d              | pairs of a block format and a table
            telemetry.routes             | a=otel_logs          | different tables
            telemetry.routes             | arrow_ipc=events_raw | Give each its own
            telemetry.retention          | 36000d               | at most 3650d
            telemetry.export.endpoint    | http://c:4318/v1/logs | no user and no path
            telemetry.export.endpoint    | http://c             | database.hostname is missing
            telemetry.export.block.bytes | 1KiB                 | at least 64KiB
            """)
    void aBadValueIsRefusedWithItsFix(String key, String value, String fix) {
        keys.put(key, value);
        assertThatThrownBy(() -> new TelemetryLoader(null, keys).load()).hasMessageContaining(fix);
    }
}
