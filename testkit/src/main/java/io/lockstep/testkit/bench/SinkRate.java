package io.lockstep.testkit.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.kafka.ConnectClient;
import io.lockstep.testkit.kafka.ConnectCluster;
import io.lockstep.testkit.kafka.KafkaBroker;
import io.lockstep.testkit.kafka.StockPlugin;
import io.lockstep.testkit.scenario.Rig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One task of the sink on a topic that stock Debezium has filled, beside one that converts the same records and discards
 * them. Both run in one worker with a heap of 512 MiB.
 */
record SinkRate(Stopwatch watch) {
    private static final String TOPIC = "bench.rows";

    ObjectNode measure(int rows) {
        Rig rig = watch.rig();
        BenchTable table = new BenchTable(watch, BenchSchema.usual(rig.flavor()), rows);
        StockPlugin debezium = rig.flavor().pick(StockPlugin.DEBEZIUM_MYSQL, StockPlugin.DEBEZIUM_POSTGRES);
        try (KafkaBroker broker = new KafkaBroker();
                ConnectCluster connect = new ConnectCluster(
                        broker, List.of(debezium), List.of("-Xmx512m"), Map.of("offset.flush.interval.ms", "500"))) {
            connect.workers(1);
            ConnectClient client = connect.client();
            client.put("fill", filler(broker));
            Map<String, String> discarding = Map.of(
                    "connector.class", "org.apache.kafka.connect.file.FileStreamSinkConnector",
                    "transforms", "all",
                    "transforms.all.type", "org.apache.kafka.connect.transforms.Filter");
            // This one waits for the topic to be full, and warms the converter up.
            seconds(client, "warm", discarding, rows);
            client.delete("fill");
            double discarded = seconds(client, "discard", discarding, rows);
            ClickHouseServer replica = rig.replica();
            double written = seconds(
                    client,
                    "sink",
                    Map.of(
                            "connector.class", "io.lockstep.connect.sink.LockstepSinkConnector",
                            "clickhouse.server.url", replica.host(),
                            "clickhouse.server.port", Integer.toString(replica.port())),
                    rows);
            table.requireEqual();
            return Stopwatch.beside(
                    Stopwatch.figures().put("seconds", written).put("per_second", Math.round(rows / written)),
                    "discard_seconds",
                    discarded);
        }
    }

    private Map<String, String> filler(KafkaBroker broker) {
        SourceServer source = watch.rig().source();
        Map<String, String> config = new HashMap<>(watch.rig().flavor().settings());
        config.putAll(Map.of(
                "database.hostname", source.host(),
                "database.port", Integer.toString(source.port()),
                "database.user", source.user(),
                "database.password", source.password(),
                "database.server.id", "7001",
                "plugin.name", "pgoutput",
                "schema.history.internal.kafka.bootstrap.servers", broker.address(),
                "schema.history.internal.kafka.topic", "history"));
        config.putAll(Map.of(
                "topic.prefix", "bench",
                "table.include.list", ".*\\.t",
                "snapshot.mode", "initial_only",
                "include.schema.changes", "false",
                "producer.override.compression.type", "lz4",
                "producer.override.batch.size", "1000000",
                "transforms", "name",
                "transforms.name.type", "org.apache.kafka.connect.transforms.RegexRouter",
                "transforms.name.regex", ".*\\.t",
                "transforms.name.replacement", TOPIC));
        return config;
    }

    /** From the start of the task until it has committed the topic's end. */
    private static double seconds(ConnectClient client, String name, Map<String, String> connector, int rows) {
        Map<String, String> config = new HashMap<>(connector);
        config.put("topics", TOPIC);
        client.put(name, config);
        client.awaitTask(name, 0, "RUNNING");
        double seconds = Stopwatch.seconds(() -> Await.untilAsserted(Stopwatch.PATIENCE, () -> {
            String status = client.status(name).toString();
            if (status.contains("FAILED")) {
                throw new Await.Hopeless(status);
            }
            if (client.call("GET", "/connectors/" + name + "/offsets", null)
                            .at("/offsets/0/offset/kafka_offset")
                            .asLong()
                    < rows) {
                throw new AssertionError("records are left");
            }
        }));
        client.delete(name);
        return seconds;
    }
}
