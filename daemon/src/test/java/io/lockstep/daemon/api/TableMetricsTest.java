package io.lockstep.daemon.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.engine.status.Status;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableId;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class TableMetricsTest {
    private static final List<Status.BackfillStatus> PENDING =
            List.of(new Status.BackfillStatus("a resync", false, 0, 0));

    private final StatusTracker tracker = new StatusTracker();

    @Test
    void ofThousandsOfTablesThoseInTroubleAndTheBusiestHaveSeries() {
        List<Status.TableStatus> tables = new ArrayList<>();
        IntStream.range(0, 5_000).forEach(number -> {
            TableId id = new TableId("app", "t" + number);
            tracker.streamCounter(id).accept(number);
            tables.add(table(id, List.of(), null));
        });
        tables.add(table(new TableId("app", "aside"), PENDING, new TableFault(TableFault.Kind.DENIED, "Grant it.")));
        tables.add(table(new TableId("app", "behind"), PENDING, null));
        tracker.setAside(new TableId("app", "t0"), "It has caught up since.");
        tracker.tables(tables);

        for (String name : List.of("lag_seconds", "stored_rows", "rows", "errors")) {
            assertThat(tablesOf(name))
                    .hasSize(100)
                    .contains("app.aside", "app.behind", "app.t0", "app.t4999", "app.t4903");
        }
        assertThat(tablesOf("set_aside")).containsExactly("app.aside");
    }

    @Test
    void twoTablesWithOneLabelDoNotFailTheScrape() {
        tracker.tables(List.of(
                table(new TableId("a.b", "c"), List.of(), null), table(new TableId("a", "b.c"), List.of(), null)));

        assertThat(tablesOf("rows")).containsExactly("a.b.c");
    }

    private List<String> tablesOf(String metric) {
        return new TableMetrics("shop", tracker::status)
                .collect().stream()
                        .filter(snapshot -> snapshot.getMetadata().getName().equals("lockstep_table_" + metric))
                        .map(MetricSnapshot::getDataPoints)
                        .flatMap(List::stream)
                        .map(point -> point.getLabels().get("table"))
                        .toList();
    }

    private static Status.TableStatus table(
            TableId id, List<Status.BackfillStatus> backfills, @Nullable TableFault fault) {
        return new Status.TableStatus(id, id, List.of(), Status.Activity.NONE, backfills, null, fault, null);
    }
}
