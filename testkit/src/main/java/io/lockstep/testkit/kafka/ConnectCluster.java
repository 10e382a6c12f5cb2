package io.lockstep.testkit.kafka;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Kafka Connect in distributed mode, with the JSON converter as its default. Lockstep's plug-in comes from the archive
 * that the system property {@code lockstep.plugin} names, or else from this JVM's class path.
 */
public final class ConnectCluster implements AutoCloseable {
    private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";
    private static final Map<String, String> SETTINGS = Map.ofEntries(
            entry("key.converter", JSON),
            entry("value.converter", JSON),
            entry("plugin.discovery", "service_load"),
            entry("config.providers", "file"),
            entry("config.providers.file.class", "org.apache.kafka.common.config.provider.FileConfigProvider"),
            entry("offset.storage.partitions", "1"),
            entry("status.storage.partitions", "1"),
            entry("offset.flush.interval.ms", "1000"),
            // A dead worker's tasks and partitions move after seconds, and not after five minutes.
            entry("scheduled.rebalance.max.delay.ms", "0"),
            entry("session.timeout.ms", "6000"),
            entry("heartbeat.interval.ms", "500"),
            entry("consumer.session.timeout.ms", "6000"),
            entry("consumer.heartbeat.interval.ms", "500"),
            // A sink that subscribes by pattern finds a new topic within a second.
            entry("consumer.metadata.max.age.ms", "1000"));

    private final ConnectPlugins plugins;
    private final List<String> javaOptions;
    private final Map<String, String> settings = new HashMap<>(SETTINGS);
    private final List<ConnectWorker> started = new ArrayList<>();

    /** It has no worker yet. */
    public ConnectCluster(KafkaBroker broker, List<StockPlugin> others) {
        this(broker, others, KafkaProgram.FRUGAL, Map.of());
    }

    /** With these options for each worker's JVM, and further worker settings. */
    public ConnectCluster(
            KafkaBroker broker, List<StockPlugin> others, List<String> javaOptions, Map<String, String> further) {
        this.javaOptions = javaOptions;
        plugins = new ConnectPlugins(others);
        String group = "connect-" + UUID.randomUUID();
        settings.put("group.id", group);
        settings.put("bootstrap.servers", broker.address());
        settings.put("plugin.path", plugins.path().toString());
        for (String store : List.of("config", "offset", "status")) {
            settings.put(store + ".storage.topic", group + "-" + store);
            settings.put(store + ".storage.replication.factor", "1");
        }
        settings.putAll(further);
    }

    /** Starts workers until at least so many are alive, and gives all that are. */
    public List<ConnectWorker> workers(int count) {
        while (alive().size() < count) {
            started.add(new ConnectWorker(settings, javaOptions));
        }
        List<ConnectWorker> alive = alive();
        alive.forEach(ConnectWorker::awaitStart);
        return alive;
    }

    /** Talks to the youngest worker that is alive at this moment. */
    public ConnectClient client() {
        List<ConnectWorker> alive = alive();
        return alive.get(alive.size() - 1).client();
    }

    /** Waits until that task is running, and gives its worker. Fails while Connect has not noticed that one is dead. */
    public ConnectWorker workerOf(String connector, int task) {
        String id =
                client().awaitTask(connector, task, "RUNNING").path("worker_id").asText();
        return alive().stream()
                .filter(worker -> worker.id().equals(id))
                .findFirst()
                .orElseThrow(() -> new AssertionError("the task's worker " + id + " is dead"));
    }

    /** The logs of all workers, dead ones too. */
    public String log() {
        return started.stream()
                .map(worker -> "Worker " + worker.id() + ":\n" + worker.log())
                .collect(joining());
    }

    private List<ConnectWorker> alive() {
        return started.stream().filter(worker -> worker.process().isAlive()).toList();
    }

    @Override
    public void close() {
        started.forEach(ConnectWorker::close);
        plugins.close();
    }
}
