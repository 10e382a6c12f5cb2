package io.lockstep.telemetry.sample;

import io.lockstep.config.SourceSettings;
import io.lockstep.config.TelemetryConfig.Routing;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.telemetry.block.BadBlock;
import io.lockstep.telemetry.otlp.BlockExporter;
import io.lockstep.telemetry.sample.SampleSink.Pending;
import io.lockstep.telemetry.store.TelemetryStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Samples one server for one destination, from one thread. Intervals queue up while the destination is out. Once the
 * queue is full nothing is sampled, and the next interval is that much longer.
 */
public final class StatementSampler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StatementSampler.class);
    private static final int QUEUE_BYTES = 8 << 20;

    private final SourceSettings server;
    private final SampleSink sink;
    private final String destination;
    private final Deque<Pending> queue = new ArrayDeque<>();
    private final Counter failures;
    private final AtomicLong succeededAt = new AtomicLong();
    private volatile @Nullable StatementSource source;
    private @Nullable StatementSnapshot previous;
    private String lastFailure = "";

    private StatementSampler(SourceSettings server, SampleSink sink, String destination, MeterRegistry metrics) {
        this.server = server;
        this.sink = sink;
        this.destination = destination;
        Tags tags = Tags.of("source", server.toString(), "destination", destination);
        failures = metrics.counter("lockstep.telemetry.sample.failures", tags);
        Gauge.builder("lockstep.telemetry.last.sample.timestamp.seconds", succeededAt::get)
                .tags(tags)
                .register(metrics);
    }

    public static StatementSampler storing(
            SourceSettings server, TelemetryStore store, Routing routing, MeterRegistry metrics) {
        return new StatementSampler(
                server, new StoredSamples(store, routing, server.toString()), "clickhouse", metrics);
    }

    public static StatementSampler exporting(
            SourceSettings server, BlockExporter exporter, int blockBytes, MeterRegistry metrics) {
        Counter dropped = metrics.counter("lockstep.telemetry.dropped.samples", "source", server.toString());
        return new StatementSampler(
                server, new ExportedSamples(exporter, blockBytes, server.toString(), dropped), "collector", metrics);
    }

    /** What to grant or turn on. */
    public static List<Finding> check(SourceSettings server) {
        try (StatementSource statements = StatementSource.of(server)) {
            return statements.check();
        }
    }

    /** Ends an interval, and delivers all that waits. Returns whether both succeeded; a failure is logged. */
    public boolean sample() {
        List<RuntimeException> failed = new ArrayList<>();
        for (Runnable step : List.<Runnable>of(this::enqueue, this::deliver)) {
            try {
                step.run();
            } catch (RuntimeException failure) {
                failed.add(failure);
            }
        }
        String failure = failed.stream().map(Throwable::getMessage).collect(Collectors.joining(" "));
        if (failed.isEmpty()) {
            succeededAt.set(System.currentTimeMillis() / 1000);
            if (!lastFailure.isEmpty()) {
                LOG.info("Sampling {} for the {} works again", server, destination);
            }
        } else {
            failures.increment();
            if (!failure.equals(lastFailure)) {
                RuntimeException defect = failed.stream()
                        .filter(cause -> !(cause instanceof Problem || cause instanceof BadBlock))
                        .findFirst()
                        .orElse(null);
                LOG.warn("Sampling " + server + " failed, and is tried again each interval. " + failure, defect);
            }
        }
        lastFailure = failure;
        return failed.isEmpty();
    }

    /** Also breaks off a read that is under way. */
    @Override
    public void close() {
        StatementSource open = source;
        source = null;
        if (open != null) {
            open.close();
        }
    }

    private void enqueue() {
        if (queue.stream().mapToLong(Pending::bytes).sum() >= QUEUE_BYTES) {
            return;
        }
        if (previous == null) {
            previous = sink.restore().orElse(null);
        }
        boolean wasOpen = source != null;
        try {
            read();
        } catch (Problem.Outage outage) {
            if (!wasOpen) {
                throw outage;
            }
            // The server may have restarted, or have closed the idle connection.
            read();
        }
    }

    private void read() {
        StatementSource statements = Objects.requireNonNullElseGet(source, () -> StatementSource.of(server));
        source = statements;
        try {
            String errors = statements.check().stream()
                    .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                    .map(Finding::toString)
                    .collect(Collectors.joining(" "));
            if (!errors.isEmpty()) {
                throw new Problem.Refusal(errors);
            }
            StatementSource.Reading reading = statements.read();
            queue.addAll(sink.prepare(reading.snapshot(), rows(statements, reading)));
            previous = reading.snapshot();
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /** The first snapshot gives none: its totals hold the work of an unknown time. */
    private List<SampleRow> rows(StatementSource statements, StatementSource.Reading reading) {
        StatementSnapshot now = reading.snapshot();
        StatementSnapshot earlier = Objects.requireNonNullElse(previous, now);
        Map<String, long[]> differences = now.minus(earlier);
        Map<String, String> texts = differences.isEmpty() ? Map.of() : statements.texts(differences.keySet());
        List<SampleRow> rows = new ArrayList<>();
        differences.forEach((key, counters) -> rows.add(new SampleRow(
                now.at(),
                Math.max(0, now.at() - earlier.at()),
                server.toString(),
                Objects.requireNonNull(reading.statements().get(key)),
                texts.getOrDefault(key, ""),
                counters)));
        return rows;
    }

    private void deliver() {
        while (!queue.isEmpty()) {
            queue.getFirst().send().run();
            queue.removeFirst();
        }
    }
}
