package io.lockstep.connect.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/** Calls a real task as a worker does, so that a test decides which partition is ahead and when a task stalls. */
final class DrivenTask implements SinkTaskContext, AutoCloseable {
    static final ClickHouseServer CLICKHOUSE = ClickHouseServer.start();

    final Map<TopicPartition, Long> committed = new HashMap<>();
    final List<String> deadLetters = new ArrayList<>();

    private final RecordLog log;
    private final Map<String, String> config;
    private final LockstepSinkTask task = new LockstepSinkTask();
    private final Map<TopicPartition, Long> positions = new HashMap<>();
    private final Set<TopicPartition> paused = new HashSet<>();

    /** After the log come pairs of a key and its value. */
    DrivenTask(RecordLog log, String... settings) {
        this.log = log;
        config = new HashMap<>(Map.of(
                "name",
                "sink",
                "clickhouse.server.url",
                CLICKHOUSE.host(),
                "clickhouse.server.port",
                Integer.toString(CLICKHOUSE.port()),
                "clickhouse.state.database",
                log.database + "_state",
                "clickhouse.fsync",
                "false"));
        for (int i = 0; i < settings.length; i += 2) {
            config.put(settings[i], settings[i + 1]);
        }
        task.initialize(this);
        task.start(config);
    }

    /** The rows that FINAL shows, as in {@code 1:a 2:b}. */
    static String rows(RecordLog log, String table, String columns) {
        return CLICKHOUSE
                .sql("SELECT " + columns + " FROM " + log.database + "." + table
                        + " FINAL ORDER BY ALL SETTINGS do_not_merge_across_partitions_select_final = 1")
                .replace('\t', ':')
                .replace('\n', ' ')
                .replace("\\N", "null");
    }

    /** As in {@code id Int32, v String}, without the bookkeeping columns. */
    static String columns(RecordLog log, String table) {
        return CLICKHOUSE
                .sql("SELECT name || ' ' || type FROM system.columns WHERE database = '" + log.database
                        + "' AND table = '" + table
                        + "' AND name NOT IN ('_version', 'is_deleted') ORDER BY position FORMAT TSVRaw")
                .replace("\n", ", ");
    }

    static String tables(RecordLog log) {
        return CLICKHOUSE.sql("SHOW TABLES FROM " + log.database).replace('\n', ' ');
    }

    /** One poll, with at most so many records of each of these partitions. */
    void poll(int most, Collection<TopicPartition> partitions) {
        List<SinkRecord> batch = new ArrayList<>();
        for (TopicPartition partition : partitions) {
            List<SinkRecord> records = log.partitions.getOrDefault(partition, List.of());
            int from = positions.getOrDefault(partition, 0L).intValue();
            int to = paused.contains(partition) ? from : (int) Math.min(records.size(), (long) from + most);
            batch.addAll(records.subList(from, to));
            positions.put(partition, (long) to);
        }
        task.put(batch);
    }

    void poll(TopicPartition... partitions) {
        poll(Integer.MAX_VALUE, List.of(partitions));
    }

    void commit() {
        Map<TopicPartition, OffsetAndMetadata> consumed = new HashMap<>();
        positions.forEach((partition, offset) -> consumed.put(partition, new OffsetAndMetadata(offset)));
        task.preCommit(consumed).forEach((partition, offset) -> committed.put(partition, offset.offset()));
    }

    /** Goes on until the ends of these partitions are committed. Throws what fails the task. */
    void consume(TopicPartition... partitions) {
        long deadline = System.nanoTime() + Await.PATIENCE.toNanos();
        while (!Stream.of(partitions).allMatch(this::hasCommitted)) {
            assertThat(System.nanoTime() - deadline)
                    .as("the task stands at %s", committed)
                    .isNegative();
            poll(partitions);
            commit();
            if (!paused.isEmpty()) {
                Await.pause(Duration.ofMillis(20));
            }
        }
    }

    boolean hasCommitted(TopicPartition partition) {
        return committed.getOrDefault(partition, 0L)
                == log.partitions.getOrDefault(partition, List.of()).size();
    }

    void consumeAll() {
        consume(log.partitions.keySet().toArray(TopicPartition[]::new));
    }

    /** Begins where another task has committed, as after a rebalance. */
    DrivenTask after(DrivenTask other) {
        positions.putAll(other.committed);
        committed.putAll(other.committed);
        return this;
    }

    @Override
    public void close() {
        task.close(positions.keySet());
        task.stop();
    }

    @Override
    public @Nullable ErrantRecordReporter errantRecordReporter() {
        return !config.containsKey("errors.deadletterqueue.topic.name")
                ? null
                : (record, error) -> {
                    deadLetters.add(error.getMessage());
                    return CompletableFuture.completedFuture(null);
                };
    }

    @Override
    public Map<String, String> configs() {
        return config;
    }

    @Override
    public void offset(Map<TopicPartition, Long> offsets) {
        positions.putAll(offsets);
    }

    @Override
    public void offset(TopicPartition partition, long offset) {
        positions.put(partition, offset);
    }

    @Override
    public void timeout(long millis) {}

    @Override
    public Set<TopicPartition> assignment() {
        return positions.keySet();
    }

    @Override
    public void pause(TopicPartition... partitions) {
        paused.addAll(List.of(partitions));
    }

    @Override
    public void resume(TopicPartition... partitions) {
        List.of(partitions).forEach(paused::remove);
    }

    @Override
    public void requestCommit() {}

    @Override
    public PluginMetrics pluginMetrics() {
        throw new UnsupportedOperationException();
    }
}
