package io.lockstep.testkit.demo;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.kafka.ConnectClient;
import io.lockstep.testkit.kafka.ConnectCluster;
import io.lockstep.testkit.kafka.ConnectWorker;
import io.lockstep.testkit.kafka.KafkaBroker;
import io.lockstep.testkit.kafka.StockPlugin;
import io.lockstep.testkit.oracle.Oracle;
import io.lockstep.testkit.scenario.Tool;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Replicates the shop through stock Debezium, Kafka and the sink, and kills a worker meanwhile. */
@Command(
        name = "scripts/demo connect",
        description =
                "Starts MySQL, ClickHouse, Kafka and two Connect workers, and replicates a small shop through them.")
public final class ConnectDemo implements Runnable {
    private static final String DEBEZIUM = "shop-debezium";
    private static final String SINK = "shop-sink";
    private static final Duration PATIENCE = Await.PATIENCE.multipliedBy(3);
    private static final Map<String, String> JSON = Map.of(
            "value.converter", "org.apache.kafka.connect.json.JsonConverter",
            "value.converter.replace.null.with.default", "false");

    @Option(names = "--once", description = "Exit as soon as both sides are equal.")
    private boolean once;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        Tool.launch(new ConnectDemo(), args);
    }

    @Override
    public void run() {
        System.out.println("Starting MySQL, ClickHouse, Kafka and two Connect workers. The first run installs them.");
        try (MySqlServer source = MySqlServer.start();
                ClickHouseServer replica = ClickHouseServer.start();
                KafkaBroker broker = new KafkaBroker();
                ConnectCluster connect = new ConnectCluster(broker, List.of(StockPlugin.DEBEZIUM_MYSQL))) {
            try {
                connect.workers(2);
                Shop shop = new Shop(source);
                shop.trade();
                System.out.println("Starting stock Debezium and Lockstep's sink while the shop takes orders.");
                connect.client().put(DEBEZIUM, debezium(source, broker));
                connect.client().put(SINK, sink(replica));
                killAWorker(shop, connect, replica);
                System.out.println("Adding a column on the source.");
                shop.addColumn();
                Oracle oracle = new Oracle(source, replica, List.of("app"), Set.of());
                await(connect, () -> {
                    List<String> differences = oracle.differences();
                    require(differences.isEmpty(), String.join("\n", differences));
                });
                shop.printTakings(replica);
                if (!once) {
                    keepTrading(shop, connect.client(), replica);
                }
            } catch (AssertionError | RuntimeException e) {
                System.err.println(connect.log());
                throw e;
            }
        }
    }

    private static void killAWorker(Shop shop, ConnectCluster connect, ClickHouseServer replica) {
        // The first orders may come by Debezium's snapshot; the later ones come by the binlog.
        tradeUntilOrdersArrive(shop, connect, replica);
        tradeUntilOrdersArrive(shop, connect, replica);
        ConnectWorker doomed = connect.workerOf(DEBEZIUM, 0);
        System.out.println("Killing the worker " + doomed.id() + ", which runs Debezium and some of the sink's tasks.");
        shop.trade();
        doomed.process().kill();
        shop.trade();
        tradeUntilOrdersArrive(shop, connect, replica);
        System.out.println(
                "Orders arrive again, through " + connect.workers(1).get(0).id() + ".");
    }

    private static void tradeUntilOrdersArrive(Shop shop, ConnectCluster connect, ClickHouseServer replica) {
        String arrived = "SELECT max(id) > " + shop.lastOrder() + " FROM app.orders";
        await(connect, () -> {
            shop.trade();
            require(replica.sql(arrived).equals("1"), "no new order has arrived");
        });
    }

    private static void keepTrading(Shop shop, ConnectClient client, ClickHouseServer replica) {
        System.out.println("Connect's status: curl '" + client.url() + "/connectors?expand=status'");
        System.out.println("Query ClickHouse: " + Shop.curlForTakings(replica));
        System.out.println("\nThe shop keeps trading. Ctrl-C stops and removes everything.");
        while (true) {
            shop.trade();
            Await.pause(Duration.ofSeconds(1));
        }
    }

    /** Gives up at once if a task has failed. */
    private static void await(ConnectCluster connect, Await.Check check) {
        Await.untilAsserted(PATIENCE, () -> {
            String status = connect.client()
                    .call("GET", "/connectors?expand=status", null)
                    .toString();
            if (status.contains("\"FAILED\"")) {
                throw new Await.Hopeless(status);
            }
            check.run();
        });
    }

    private static void require(boolean holds, String complaint) {
        if (!holds) {
            throw new AssertionError(complaint);
        }
    }

    private static Map<String, String> debezium(MySqlServer source, KafkaBroker broker) {
        Map<String, String> config = new HashMap<>(JSON);
        config.putAll(Map.of(
                "connector.class", "io.debezium.connector.mysql.MySqlConnector",
                "database.hostname", source.host(),
                "database.port", Integer.toString(source.port()),
                "database.user", source.user(),
                "database.password", source.password(),
                "database.server.id", "7001",
                "database.include.list", "app",
                "skipped.operations", "none",
                "column.propagate.source.type", ".*",
                "enable.time.adjuster", "false"));
        config.putAll(Map.of(
                "topic.prefix", "shop",
                "topic.creation.default.replication.factor", "1",
                "topic.creation.default.partitions", "1",
                "topic.creation.groups", "rows",
                "topic.creation.rows.include", "shop\\.app\\..*",
                "topic.creation.rows.partitions", "4",
                "schema.history.internal.kafka.bootstrap.servers", broker.address(),
                "schema.history.internal.kafka.topic", "history"));
        return config;
    }

    private static Map<String, String> sink(ClickHouseServer replica) {
        Map<String, String> config = new HashMap<>(JSON);
        config.putAll(Map.of(
                "connector.class", "io.lockstep.connect.sink.LockstepSinkConnector",
                "tasks.max", "4",
                "topics.regex", "shop(\\..*)?",
                "clickhouse.server.url", replica.host(),
                "clickhouse.server.port", Integer.toString(replica.port()),
                "clickhouse.server.user", replica.user(),
                "clickhouse.server.password", replica.password()));
        return config;
    }
}
