package io.lockstep.connect.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.connect.SharedKafka;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.TestServer;
import io.lockstep.testkit.kafka.ConnectClient;
import io.lockstep.testkit.kafka.ConnectCluster;
import io.lockstep.testkit.kafka.ConnectWorker;
import io.lockstep.testkit.oracle.Oracle;
import java.net.ConnectException;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** One story, since every start of a server or a worker costs seconds. */
@ExtendWith(SharedKafka.Shared.class)
class HostedPipelinesIT {
    private static final String CONNECTOR = "fleet";
    private static final int EAST = 0;
    private static final int WEST = 1;

    @AutoClose
    private final MySqlServer mysql = MySqlServer.start();

    @AutoClose
    private final PostgresServer postgres = PostgresServer.start();

    @AutoClose
    private final ClickHouseServer clickHouse = ClickHouseServer.start();

    @AutoClose
    private final Scratch secrets = new Scratch();

    private final List<Integer> ports = List.of(Ports.free(), Ports.free());
    private final Map<String, String> config = new HashMap<>();
    private int rounds;

    @Test
    void twoPipelinesFollowConnectsCommandsAndOutliveAWorker(SharedKafka kafka) {
        ConnectCluster connect = kafka.connect();
        mysql.sql("CREATE DATABASE shop");
        String table = "CREATE TABLE größe (id int PRIMARY KEY, maß int, note varchar(20))";
        mysql.sql("shop", table);
        postgres.sql(table);
        write();
        configure();
        connect.workers(2);

        everyBadKeyIsReported(connect.client());
        aWrongPasswordFailsItsTaskAlone(connect);
        aDeadWorkersPipelineMoves(connect);
        aPauseStopsThemCleanly(connect.client());
        aHaltFailsTheTaskOrWaits(connect.client());

        assertThat(connect.log())
                .contains("[east] Lockstep ", "[west] Lockstep ")
                .doesNotContain(TestServer.PASSWORD);
    }

    private void configure() {
        String password = "${file:" + secrets.write("secrets", "password=" + TestServer.PASSWORD) + ":password}";
        config.putAll(Map.of(
                "connector.class",
                PipelineConnector.class.getName(),
                "name",
                CONNECTOR,
                "tasks.max",
                "2",
                "pipelines",
                "east, west",
                "database.user",
                TestServer.USER,
                "database.password",
                password,
                "clickhouse.server.url",
                clickHouse.host() + ":" + clickHouse.port(),
                "clickhouse.server.user",
                TestServer.USER,
                "clickhouse.server.password",
                password));
        config.putAll(Map.of(
                "pipelines.east.database.hostname",
                mysql.host() + ":" + mysql.port(),
                "pipelines.east.database.include.list",
                "shop",
                "pipelines.east.cli.port",
                ports.get(EAST).toString(),
                "pipelines.west.database.hostname",
                postgres.host() + ":" + postgres.port(),
                "pipelines.west.database.dbname",
                "app",
                "pipelines.west.cli.port",
                ports.get(WEST).toString()));
        // With an exclusion, a rename that cannot be parsed halts the pipeline.
        config.put("pipelines.east.column.exclude.list", "shop.größe.secret");
    }

    private void everyBadKeyIsReported(ConnectClient client) {
        assertThat(client.validate(config)).isEmpty();
        Map<String, String> bad = with("insert.threads", "many");
        bad.put("pipelines.west.database.sslmode", "perhaps");
        bad.put("tasks.max", "1");
        assertThat(client.validate(bad))
                .containsOnlyKeys("insert.threads", "pipelines.west.database.sslmode", "tasks.max");
        assertThatThrownBy(() -> client.put(CONNECTOR, bad)).hasMessageContaining("insert.threads must be");
    }

    private void aWrongPasswordFailsItsTaskAlone(ConnectCluster connect) {
        ConnectClient client = connect.client();
        secrets.write("west", "password=wrong");
        client.put(
                CONNECTOR,
                with("pipelines.west.database.password", "${file:" + secrets.resolve("west") + ":password}"));
        assertThat(client.awaitTask(CONNECTOR, WEST, "FAILED").path("trace").asText())
                .contains("The pipeline 'west' has failed", "password");
        awaitEqual(mysql, "shop");

        secrets.write("west", "password=" + TestServer.PASSWORD);
        client.restartTask(CONNECTOR, WEST);
        awaitEqual();
        assertThat(client.call("GET", "/connectors/" + CONNECTOR + "/tasks", null)
                        .toString())
                .contains("${file:")
                .doesNotContain(TestServer.PASSWORD);
    }

    private void aDeadWorkersPipelineMoves(ConnectCluster connect) {
        ConnectWorker doomed = connect.workerOf(CONNECTOR, EAST);
        assertThat(connect.workerOf(CONNECTOR, WEST)).isNotSameAs(doomed);
        write();
        doomed.process().kill();
        mysql.sql("shop", "ALTER TABLE größe ADD später int DEFAULT 7");
        write();
        awaitEqual();
        Await.until("Connect shows the move", () -> connect.workerOf(CONNECTOR, EAST) != doomed);

        for (int task : List.of(EAST, WEST)) {
            Await.until("it streams", () -> state(task).equals("streaming"));
            JsonNode report = controlPort(task).call("POST", "/api/verify", Map.of());
            assertThat(report.findValuesAsText("verdict")).as("%s", report).containsOnly("equal");
        }
    }

    private void aPauseStopsThemCleanly(ConnectClient client) {
        client.pause(CONNECTOR);
        for (int task : List.of(EAST, WEST)) {
            client.awaitTask(CONNECTOR, task, "PAUSED");
            Await.untilAsserted(() -> assertThatThrownBy(() -> state(task)).hasCauseInstanceOf(ConnectException.class));
        }
        assertThat(clickHouse.sql("SELECT value FROM lockstep.state FINAL WHERE key = 'running'"))
                .doesNotContain("true");
        write();
        assertThat(differences(mysql, "shop")).isNotEmpty();
        assertThat(differences(postgres, "app")).isNotEmpty();

        client.resume(CONNECTOR);
        awaitEqual();
    }

    private void aHaltFailsTheTaskOrWaits(ConnectClient client) {
        // MySQL takes an attribute any number of times; Lockstep's parser bounds the length of a statement.
        mysql.sql(
                "shop",
                "ALTER TABLE größe RENAME COLUMN später TO danach, ADD m int DEFAULT 7" + " NULL".repeat(500_001));
        assertThat(client.awaitTask(CONNECTOR, EAST, "FAILED").path("trace").asText())
                .contains("halted", "skip-ddl", "on.halt");
        write();
        awaitEqual(postgres, "app");

        client.put(CONNECTOR, with("on.halt", "wait"));
        Await.until("it has halted again", () -> state(EAST).equals("halted"));
        controlPort(EAST).call("POST", "/api/skip-ddl", Map.of());
        awaitEqual();
        client.awaitTask(CONNECTOR, EAST, "RUNNING");
    }

    private Map<String, String> with(String key, String value) {
        Map<String, String> changed = new HashMap<>(config);
        changed.put(key, value);
        return changed;
    }

    private void write() {
        int id = 10 * ++rounds;
        String sql = """
                INSERT INTO größe (id, maß, note) VALUES (%d, 0, 'café'), (%d, 0, NULL);
                UPDATE größe SET maß = maß + 1; DELETE FROM größe WHERE id = %d""".formatted(id, id + 1, id - 10);
        mysql.sql("shop", sql);
        postgres.sql(sql);
    }

    private void awaitEqual() {
        awaitEqual(mysql, "shop");
        awaitEqual(postgres, "app");
    }

    private void awaitEqual(SourceServer source, String database) {
        Await.untilAsserted(() -> assertThat(differences(source, database)).isEmpty());
    }

    private List<String> differences(SourceServer source, String database) {
        return new Oracle(source, clickHouse, List.of(database), Set.of()).differences();
    }

    private String state(int task) {
        return controlPort(task).call("GET", "/api/status", null).path("state").asText();
    }

    private ConnectClient controlPort(int task) {
        return new ConnectClient(URI.create("http://" + Ports.LOOPBACK + ":" + ports.get(task)));
    }
}
