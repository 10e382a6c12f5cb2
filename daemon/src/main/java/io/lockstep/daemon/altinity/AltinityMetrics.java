package io.lockstep.daemon.altinity;

import static java.util.stream.Collectors.toMap;

import io.lockstep.engine.status.Status;
import io.lockstep.model.Position;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** The metrics of Altinity's connector, under its names and labels. Most have a series for each table. */
public record AltinityMetrics(String topicPrefix, Supplier<Status> statuses) implements MultiCollector {
    private static final String PREFIX = "clickhouse_sink_";

    @Override
    public MetricSnapshots collect() {
        Status status = statuses.get();
        Position position = status.position();
        Map<String, String> fields = position == null ? Map.of() : position.fields();
        Map<Labels, Long> offset = new HashMap<>();
        if (fields.containsKey("file")) {
            offset.put(Labels.of("file", fields.get("file")), Long.valueOf(fields.getOrDefault("pos", "0")));
        }
        Duration lag = status.lag();
        Map<Labels, Long> lags = lag == null ? Map.of() : byTopic(status, "Topic", table -> lag.toMillis());
        Status.Counts counts = status.counts();
        return MetricSnapshots.of(
                gauge("binlog_pos", offset),
                gauge(
                        "gtid",
                        one(DebeziumOffset.lastTransaction(fields.getOrDefault("gtids", ""))
                                .orElse(0))),
                gauge("db_lag", lags),
                gauge("debezium_lag", lags),
                gauge(
                        "connector_uptime",
                        one(ManagementFactory.getRuntimeMXBean().getUptime())),
                counter("records", one(counts.streamedRows() + counts.copiedRows())),
                counter("topics_num_records", byTopic(status, "topic", table -> table.activity()
                        .writtenRows())),
                // A record that cannot be written halts the pipeline; none is ever dropped.
                counter("topics_error_records", byTopic(status, "topic", table -> 0L)),
                counter("ddl", one(counts.schemaChanges())));
    }

    private Map<Labels, Long> byTopic(Status status, String label, Function<Status.TableStatus, Long> value) {
        return status.tables().stream()
                .collect(toMap(table -> Labels.of(label, topicPrefix + "." + table.source()), value, Long::sum));
    }

    private static Map<Labels, Long> one(long value) {
        return Map.of(Labels.EMPTY, value);
    }

    private static MetricSnapshot gauge(String name, Map<Labels, Long> series) {
        GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name(PREFIX + name);
        series.forEach((labels, value) ->
                gauge.dataPoint(new GaugeSnapshot.GaugeDataPointSnapshot(value.doubleValue(), labels, null)));
        return gauge.build();
    }

    private static MetricSnapshot counter(String name, Map<Labels, Long> series) {
        CounterSnapshot.Builder counter = CounterSnapshot.builder().name(PREFIX + name);
        series.forEach((labels, value) ->
                counter.dataPoint(new CounterSnapshot.CounterDataPointSnapshot(value.doubleValue(), labels, null, 0)));
        return counter.build();
    }
}
