package io.lockstep.daemon.api;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsLast;
import static java.util.Comparator.reverseOrder;

import io.lockstep.daemon.http.Json;
import io.lockstep.engine.status.Status;
import io.lockstep.model.TableFault;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The series of single tables. Thousands of tables must not make as many series, so those that matter most get them. */
record TableMetrics(String pipeline, Supplier<Status> statuses) implements MultiCollector {
    private static final int MOST_TABLES = 100;

    /** Set aside, then the most stale, then those that have failed, then the busiest. */
    private static final Comparator<Status.TableStatus> BY_IMPORTANCE = comparing(
                    (Status.TableStatus table) -> table.setAside() == null)
            .thenComparing(table -> table.backfills().isEmpty())
            .thenComparing(table -> table.backfills().isEmpty() ? null : table.completeAt(), nullsLast(naturalOrder()))
            .thenComparing(table -> table.activity().errors(), reverseOrder())
            .thenComparing(table -> table.activity().writtenRows(), reverseOrder())
            .thenComparing(table -> table.source().toString());

    @Override
    public MetricSnapshots collect() {
        Status status = statuses.get();
        GaugeSnapshot.Builder lag = gauge("lag_seconds", "How far a table is behind");
        GaugeSnapshot.Builder stored = gauge("stored_rows", "A table's rows in ClickHouse, with old versions");
        GaugeSnapshot.Builder aside = gauge("set_aside", "1 for a table that is set aside");
        CounterSnapshot.Builder rows = counter("rows", "A table's rows that ClickHouse has acknowledged");
        CounterSnapshot.Builder errors = counter("errors", "How often a table was set aside");
        chosen(status).forEach((labels, table) -> {
            Status.Activity activity = table.activity();
            lag.dataPoint(point(labels, StatusReport.lagSeconds(status, table)));
            stored.dataPoint(point(labels, activity.storedRows()));
            rows.dataPoint(new CounterDataPointSnapshot((double) activity.writtenRows(), labels, null, 0));
            errors.dataPoint(new CounterDataPointSnapshot((double) activity.errors(), labels, null, 0));
            if (table.setAside() != null) {
                // Metrics need no token, and a fault's message may quote a row.
                TableFault.Kind kind = table.setAside().kind();
                aside.dataPoint(point(labels.add("cause", Json.word(kind)).add("fix", kind.fix()), 1));
            }
        });
        return MetricSnapshots.of(lag.build(), stored.build(), aside.build(), rows.build(), errors.build());
    }

    /** Two tables with dots in their names can have one label, which a scrape may hold only once. */
    private Map<Labels, Status.TableStatus> chosen(Status status) {
        Map<Labels, Status.TableStatus> chosen = new HashMap<>();
        status.tables().stream()
                .sorted(BY_IMPORTANCE)
                .limit(MOST_TABLES)
                .forEachOrdered(table -> chosen.putIfAbsent(
                        Labels.of("pipeline", pipeline, "table", table.source().toString()), table));
        return chosen;
    }

    private static GaugeSnapshot.Builder gauge(String name, String help) {
        return GaugeSnapshot.builder().name("lockstep_table_" + name).help(help);
    }

    private static CounterSnapshot.Builder counter(String name, String help) {
        return CounterSnapshot.builder().name("lockstep_table_" + name).help(help);
    }

    private static GaugeDataPointSnapshot point(Labels labels, @Nullable Number value) {
        return new GaugeDataPointSnapshot(Metrics.orNaN(value), labels, null);
    }
}
