package io.lockstep.engine.backfill;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.RunningBackfill;
import io.lockstep.engine.task.TaskGroup;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.rows.ReplicaRows;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** One running backfill. Its rows are read in the background, and get one version that every later change supersedes. */
public abstract sealed class Backfill implements RunningBackfill
        permits KeyedBackfill, KeylessBackfill, ShadowBackfill {
    final Resources shared;
    final TargetTable target;
    final BackfillRequest.Scope scope;
    final BackfillRequest.Progress start;
    final StatusTracker.CopyCounter counter;
    final TaskGroup tasks;

    private final String reason;
    private final long unthrottledRows;
    private final LongAdder rowsRead = new LongAdder();
    private final long begunAt = System.nanoTime();
    private volatile long rowsEstimated;
    private long seenAt = begunAt;
    private long busyNanos;

    /**
     * What all backfills share.
     *
     * @param writers apart from the {@code readers}, which may all be waiting for the throttle
     * @param stagedBytes of the rows that wait for the stream to pass their read
     */
    public record Resources(
            TableReader source,
            ReplicaRows replica,
            Executor readers,
            Executor writers,
            Throttle throttle,
            ReadConcurrency concurrency,
            AtomicLong stagedBytes,
            Policies policies) {

        public ReplicaReader reader(TargetTable target) {
            boolean clamps = policies.onUnfitValue() == Policies.OnUnfitValue.NEAREST;
            return new ReplicaReader(replica.clickHouse(), replica.dialect(), target, clamps);
        }

        /** A backfill cannot tell rows that were kept on purpose from others, unless a change to them caused it. */
        boolean sweeps(BackfillRequest.Scope scope) {
            return scope instanceof BackfillRequest.Matching ? !policies.ignoreDeletes() : !policies.keepsRows();
        }
    }

    /** @param request with the progress that it starts from */
    Backfill(Resources shared, TargetTable target, BackfillRequest request, StatusTracker.CopyCounter counter) {
        this(shared, target, request, counter, 0);
    }

    /** The same for one that follows a stopped backfill, and must read so many rows again: see {@link #reached}. */
    Backfill(
            Resources shared,
            TargetTable target,
            BackfillRequest request,
            StatusTracker.CopyCounter counter,
            long unthrottledRows) {
        this.unthrottledRows = unthrottledRows;
        this.shared = shared;
        this.target = target;
        this.reason = request.reason();
        this.scope = request.scope();
        this.start = requireNonNull(request.progress());
        this.counter = counter;
        this.tasks = new TaskGroup(shared.readers());
    }

    /** Moves on if it can, and returns whether it is done. Throws what a background task threw. */
    abstract boolean advance(Watermarks watermarks);

    /** Frees what it holds, without waiting. Its tasks may then fail. */
    abstract void abandon();

    /** Whether it has work for the readers. */
    boolean reading() {
        return !tasks.done();
    }

    @Override
    public void awaitLoaded() {
        tasks.await();
    }

    @Override
    public void cancel() {
        try {
            tasks.cancel();
        } finally {
            abandon();
        }
    }

    @Override
    public BackfillRequest.Progress progress() {
        return start;
    }

    @Override
    public Status.BackfillStatus status() {
        long done = start.rows() + rowsRead.sum();
        return new Status.BackfillStatus(reason, true, done, Math.max(rowsEstimated, done));
    }

    /** Called often. Returns for how long it has had work, which leaves out its waits for the stream. */
    Duration busy() {
        long now = System.nanoTime();
        busyNanos += working() ? now - seenAt : 0;
        seenAt = now;
        return Duration.ofNanos(busyNanos);
    }

    boolean working() {
        return !tasks.done();
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - begunAt);
    }

    long rowsPerSecond() {
        return 1000 * rowsRead.sum() / Math.max(1, elapsed().toMillis());
    }

    /**
     * How many rows the throttle has let pass. A keyless table is read in one statement, which gives way to DDL, so the
     * next read begins at the first row. Were it to wait for these rows again, it might never get further.
     */
    long reached() {
        return Math.max(unthrottledRows, rowsRead.sum());
    }

    TableReader.Size estimate() {
        TableReader.Size size = shared.source().estimate(target.schema());
        rowsEstimated = size.rows();
        return size;
    }

    /** Runs reads of the source within the throttle. {@code reads} is given what to run for each row. */
    void throttled(Consumer<Runnable> reads) {
        Throttle.run(
                List.of(shared.throttle()),
                target.schema().keyless(),
                tasks::checkCancelled,
                counted -> reads.accept(() -> {
                    if (unthrottledRows > 0 && rowsRead.sum() < unthrottledRows) {
                        tasks.checkCancelled();
                    } else {
                        counted.run();
                    }
                    rowsRead.increment();
                    counter.read();
                }));
    }
}
