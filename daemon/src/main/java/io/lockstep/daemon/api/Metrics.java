package io.lockstep.daemon.api;

import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.lockstep.config.Config;
import io.lockstep.config.Takeover;
import io.lockstep.daemon.altinity.AltinityMetrics;
import io.lockstep.daemon.http.Json;
import io.lockstep.engine.status.Status;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The Prometheus metrics. A scrape shows one moment. */
public final class Metrics implements Handler {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Supplier<Status> statuses;
    private final String pipeline;
    private Status scraped;

    public Metrics(Config config, Supplier<Status> statuses) {
        this.pipeline = config.settings().name();
        this.statuses = statuses;
        this.scraped = statuses.get();
        bindState();
        bindCounts();
        bindTables();
        registry.getPrometheusRegistry().register(new TableMetrics(pipeline, () -> scraped));
        List.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new ProcessorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
        Takeover takeover = config.takeover();
        if (takeover != null) {
            registry.getPrometheusRegistry().register(new AltinityMetrics(takeover.topicPrefix(), statuses));
        }
    }

    @Override
    public synchronized void handle(Context request) {
        scraped = statuses.get();
        request.contentType("text/plain; version=0.0.4; charset=utf-8").result(registry.scrape());
    }

    private void bindState() {
        for (Status.State state : Status.State.values()) {
            ToDoubleFunction<Status> current = status -> status.state() == state ? 1 : 0;
            gauge("state", "1 for the pipeline's state", current, "state", Json.word(state));
        }
        gauge("lag.seconds", "How far the replica is behind", status -> orNaN(StatusReport.lagSeconds(status)));
        gauge("consistent.lag.seconds", "How far the consistent views are behind", status -> {
            StatusReport.ViewsEntry views = StatusReport.views(status);
            return orNaN(views == null ? null : views.lagSeconds());
        });
        gauge("retained.log.bytes", "Log that the source must keep", status -> orNaN(status.retainedLogBytes()));
    }

    private void bindCounts() {
        String rows = "Rows that ClickHouse has acknowledged";
        counter("rows", rows, Status.Counts::streamedRows, "path", "stream");
        counter("rows", rows, Status.Counts::copiedRows, "path", "copy");
        counter("unchanged.rows", "Rows that a copy found equal, and did not write", Status.Counts::unchangedRows);
        counter("schema.changes", "Schema changes followed", Status.Counts::schemaChanges);
        counter("clamped.values", "Values changed to fit their column", Status.Counts::clampedValues);
        counter("errors", "Outages, halts and tables set aside", Status.Counts::errors);
    }

    private void bindTables() {
        gauge("tables", "Tables replicated", status -> status.tables().size());
        gauge("tables.set.aside", "Tables that are set aside", status -> status.tables().stream()
                .filter(table -> table.setAside() != null)
                .count());
        gauge("debts", "Backfills that are pending or running", status -> backfills(status)
                .count());
        gauge("debt.rows", "Rows still to be copied, estimated", status -> backfills(status)
                .mapToLong(backfill -> Math.max(0, backfill.rowsEstimated() - backfill.rowsDone()))
                .sum());
        gauge("verified.tables", "Tables that have been verified", status -> verified(status)
                .count());
        gauge("verify.differences", "Differences at each table's last verification", status -> verified(status)
                .mapToLong(Status.Verified::differences)
                .sum());
    }

    private void gauge(String name, String help, ToDoubleFunction<Status> value, String... tags) {
        Gauge.builder("lockstep." + name, this, metrics -> value.applyAsDouble(metrics.scraped))
                .description(help)
                .tag("pipeline", pipeline)
                .tags(tags)
                .register(registry);
    }

    private void counter(String name, String help, ToLongFunction<Status.Counts> value, String... tags) {
        FunctionCounter.builder(
                        "lockstep." + name, this, metrics -> (double) value.applyAsLong(metrics.scraped.counts()))
                .description(help)
                .tag("pipeline", pipeline)
                .tags(tags)
                .register(registry);
    }

    private static Stream<Status.BackfillStatus> backfills(Status status) {
        return status.tables().stream()
                .filter(table -> table.setAside() == null)
                .flatMap(table -> table.backfills().stream());
    }

    private static Stream<Status.Verified> verified(Status status) {
        return status.tables().stream().flatMap(table -> Stream.ofNullable(table.verified()));
    }

    static double orNaN(@Nullable Number value) {
        return value == null ? Double.NaN : value.doubleValue();
    }
}
