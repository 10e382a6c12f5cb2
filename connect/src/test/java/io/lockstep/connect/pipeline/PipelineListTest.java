package io.lockstep.connect.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Config;
import io.lockstep.config.load.ConfigLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PipelineListTest {
    private final Map<String, String> keys = new HashMap<>(Map.of(
            "connector.class", PipelineConnector.class.getName(),
            "name", "fleet",
            "tasks.max", "2",
            "errors.log.enable", "true",
            "value.converter", "org.apache.kafka.connect.json.JsonConverter",
            "config.keys.strict", "true",
            "database.hostname", "source",
            "database.user", "lockstep",
            "clickhouse.server.url", "clickhouse"));

    @Test
    void aSinglePipelineHasTheConnectorsName() {
        Config config = tasks().get(0);

        assertThat(tasks()).hasSize(1);
        assertThat(config.settings().name()).isEqualTo("fleet");
        assertThat(config.service().port()).isEqualTo(7000);
        assertThat(config.warnings()).isEmpty();
        assertThat(config.notes()).isEmpty();
    }

    @Test
    void eachPipelineHasItsOwnKeysNameAndPorts() {
        keys.putAll(Map.of(
                "pipelines", "a,a-2",
                "metrics.port", "9100",
                "pipelines.a-2.database.user", "other",
                "pipelines.a-2.name", "old name",
                "pipelines.a-2.row.max.bytes", "7MiB"));

        assertThat(tasks())
                .extracting(config -> List.of(
                        config.settings().name(),
                        config.settings().source().user(),
                        config.service().port(),
                        config.service().metricsPort()))
                .containsExactly(List.of("a", "lockstep", 7000, 9100), List.of("old name", "other", 7001, 9101));
        assertThat(tasks().get(1).settings().tuning().rowBytes()).isEqualTo(7 << 20);
    }

    @Test
    void onlyVariablesFillInAReference(@TempDir Path folder) throws IOException {
        keys.putAll(Map.of(
                "variables.PASSWORD", "a${b}",
                "variables.SALT", "pepper",
                "database.password", "${PASSWORD}",
                "column.mask.hash.v2.SHA-256.with.salt.${SALT}", "app.t.c"));
        assertThat(tasks().get(0).settings().source().password().reveal()).isEqualTo("a${b}");

        keys.put("database.password", "${file:" + Files.writeString(folder.resolve("secret"), "x") + "}");
        keys.put("database.user", "${PATH}");
        keys.remove("variables.SALT");
        assertThat(errors())
                .containsOnlyKeys("database.password", "database.user", "column.mask.hash.v2.SHA-256.with.salt.***");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pipelines                 | a,a    | pipelines                 | different names
            pipelines                 | a,b.c  | pipelines                 | different names
            pipelines                 | a,b,c  | tasks.max                 | to 3 or more
            pipelines.c.database.user | u      | pipelines                 | pipelines.c
            pipelines.b.name          | a      | pipelines.b.name          | Two pipelines
            pipelines.b.cli.port      | 7000   | pipelines.b.cli.port      | also that of a
            pipelines.b.database.usr  | u      | pipelines.b.database.usr  | Did you mean database.user?
            pipelines.b.database.user | ' '    | pipelines.b.database.user | is missing
            cli.port                  | 65535  | cli.port                  | must be
            on.halt                   | go on  | on.halt                   | fail, wait
            transforms                | unwrap | transforms                | would rewrite rows
            """)
    void aMistakeIsReportedUnderItsKey(String key, String value, String reportedUnder, String message) {
        keys.put("pipelines", "a,b");
        keys.put(key, value);

        assertThat(errors()).containsOnlyKeys(reportedUnder);
        assertThat(errors().get(reportedUnder)).singleElement().asString().contains(message);
    }

    @ParameterizedTest
    @CsvSource({"2048, 1, 96MiB, 85MiB", "2048, 8, 42MiB, 10MiB", "1024, 100, 16MiB, 4MiB"})
    void thePipelinesShareHalfOfTheHeap(long heapMebibytes, int pipelines, String buffer, String row) {
        assertThat(HeapShare.limits(heapMebibytes << 20, pipelines))
                .isEqualTo(Map.of("buffer.max.bytes", buffer, "row.max.bytes", row));
    }

    private Map<String, Set<String>> errors() {
        return PipelineValidator.errors(new PipelineList(keys));
    }

    private List<Config> tasks() {
        assertThat(errors()).isEmpty();
        PipelineConnector connector = new PipelineConnector();
        connector.start(keys);
        return connector.taskConfigs(2).stream()
                .map(PipelineList::ofTask)
                .map(pipeline -> ConfigLoader.fromConnector(pipeline.keys(), pipeline.variables()))
                .toList();
    }
}
