package io.lockstep.daemon.api;

import io.lockstep.engine.status.Status;
import io.lockstep.model.concurrent.Threads;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Samples lag and throughput, and keeps the last 15 minutes for the status page's charts. */
public final class TrendSampler implements AutoCloseable {
    private static final int PERIOD_SECONDS = 2;
    private static final int KEPT = 15 * 60 / PERIOD_SECONDS;

    private final Supplier<Status> statuses;
    private final Deque<TrendPoint> samples = new ArrayDeque<>();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Threads.named("lockstep-trend"));
    private final Future<?> sampling;
    private long lastRows;
    private long lastNanos = System.nanoTime();

    record TrendPoint(Instant at, @Nullable Double lagSeconds, long rowsPerSecond) {}

    public TrendSampler(Supplier<Status> statuses) {
        this.statuses = statuses;
        this.sampling = timer.scheduleWithFixedDelay(this::sample, PERIOD_SECONDS, PERIOD_SECONDS, TimeUnit.SECONDS);
    }

    synchronized List<TrendPoint> samples() {
        return List.copyOf(samples);
    }

    private synchronized void sample() {
        Status status = statuses.get();
        // A keyless table's rows are written, or found equal, only once all of them are read.
        long rows = status.counts().streamedRows() + status.counts().readRows();
        long nanos = System.nanoTime();
        long rate = Math.round((rows - lastRows) * 1e9 / (nanos - lastNanos));
        lastRows = rows;
        lastNanos = nanos;
        samples.addLast(new TrendPoint(Instant.now(), StatusReport.lagSeconds(status), rate));
        if (samples.size() > KEPT) {
            samples.removeFirst();
        }
    }

    @Override
    public void close() {
        sampling.cancel(false);
        timer.shutdown();
    }
}
