package io.lockstep.connect.sink;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.connect.SharedKafka;
import io.lockstep.daemon.Main;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.SqlFailure;
import io.lockstep.testkit.oracle.Oracle;
import io.lockstep.testkit.scenario.Flavor;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A stock Debezium connector and a sink for its topics, on the shared workers. */
record SinkDeployment(SharedKafka kafka, ClickHouseServer replica, String name) {
    /** Without this, JsonConverter turns a NULL into its column's default. */
    private static final Map<String, String> JSON = Map.of(
            "value.converter", "org.apache.kafka.connect.json.JsonConverter",
            "value.converter.replace.null.with.default", "false");

    static Map<String, String> keys(String... pairs) {
        Map<String, String> keys = new HashMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            keys.put(pairs[i], pairs[i + 1]);
        }
        return keys;
    }

    private static Map<String, String> connection(SourceServer source, String... further) {
        Map<String, String> keys = keys(further);
        keys.putAll(Map.of(
                "database.hostname",
                source.host(),
                "database.port",
                Integer.toString(source.port()),
                "database.user",
                source.user(),
                "database.password",
                source.password()));
        return keys;
    }

    void debezium(SourceServer source, Map<String, String> further) {
        Map<String, String> config = connection(source, "skipped.operations", "none");
        config.putAll(
                source instanceof MySqlServer
                        ? keys(
                                "connector.class",
                                "io.debezium.connector.mysql.MySqlConnector",
                                "database.server.id",
                                Integer.toString(1000 + Math.floorMod(name.hashCode(), 100_000)),
                                "database.include.list",
                                "app",
                                "snapshot.locking.mode",
                                "none",
                                "schema.history.internal.kafka.bootstrap.servers",
                                kafka.broker().address(),
                                "schema.history.internal.kafka.topic",
                                "history-of-" + name)
                        : keys(
                                "connector.class",
                                "io.debezium.connector.postgresql.PostgresConnector",
                                "database.dbname",
                                "app",
                                "plugin.name",
                                "pgoutput",
                                "slot.name",
                                name,
                                "publication.name",
                                name));
        config.putAll(further);
        debezium(config);
    }

    void debezium(Map<String, String> source) {
        Map<String, String> config = keys(
                "topic.prefix",
                name,
                "poll.interval.ms",
                "50",
                "topic.creation.default.partitions",
                "1",
                "topic.creation.default.replication.factor",
                "1");
        config.putAll(JSON);
        config.putAll(source);
        kafka.connect().client().put(name + "-source", config);
    }

    void sink(int tasks, Map<String, String> further) {
        Map<String, String> config = keys(
                "connector.class",
                LockstepSinkConnector.class.getName(),
                "tasks.max",
                Integer.toString(tasks),
                "topics.regex",
                name + "(\\..*)?",
                "clickhouse.server.url",
                replica.host(),
                "clickhouse.server.port",
                Integer.toString(replica.port()),
                "clickhouse.server.user",
                replica.user(),
                "clickhouse.server.password",
                replica.password(),
                "clickhouse.fsync",
                "false");
        config.putAll(JSON);
        config.putAll(further);
        kafka.connect().client().put(name, config);
    }

    /** Gives up at once if a task has failed. */
    void await(Await.Check check) {
        Await.untilAsserted(Await.PATIENCE.multipliedBy(2), () -> {
            try {
                check.run();
            } catch (AssertionError | SqlFailure notYet) {
                for (String connector : List.of(name, name + "-source")) {
                    String status = kafka.connect().client().status(connector).toString();
                    if (status.contains("\"FAILED\"")) {
                        throw new Await.Hopeless(status);
                    }
                }
                throw notYet;
            }
        });
    }

    /** Runs the command with no daemon, checks its exit status, and gives what it prints. */
    String verify(SourceServer source, int status, String command) {
        Map<String, String> config = connection(
                source,
                "cli.port",
                Integer.toString(Ports.free()),
                "clickhouse.server.url",
                replica.host(),
                "clickhouse.server.port",
                Integer.toString(replica.port()));
        config.putAll((source instanceof MySqlServer ? Flavor.MYSQL : Flavor.POSTGRES).settings());
        try (Scratch folder = new Scratch()) {
            Path file = folder.write(
                    "config.yml", new ObjectMapper().valueToTree(config).toString());
            StringWriter printed = new StringWriter();
            PrintWriter out = new PrintWriter(printed);
            assertThat(Main.execute(new String[] {command, "--config", file.toString()}, out, out))
                    .as("%s", printed)
                    .isEqualTo(status);
            return printed.toString();
        }
    }

    void awaitEqual(SourceServer source) {
        await(() -> assertThat(new Oracle(source, replica, List.of("app"), Set.of()).differences())
                .isEmpty());
    }
}
