package io.lockstep.engine.backfill;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.task.Batches;
import io.lockstep.engine.task.TaskGroup;
import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Transaction;
import io.lockstep.model.ValueText;
import io.lockstep.model.source.Snapshot;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The payment of one debt. Its rows are loaded in the background, at one version that every later change outranks. Once
 * the saved position has passed the last read, the rows that were there before and were not read again are swept.
 */
public final class Backfill {
    private static final long RANGE_ROWS = 500_000;
    private static final long RANGE_BYTES = 128 << 20;

    private final Resources means;
    private final TargetTable target;
    private final BackfillRequest.Scope scope;
    private final BackfillRequest.Progress start;
    private final LongConsumer acknowledged;
    private final @Nullable Snapshot snapshot;
    private final TaskGroup job;
    private final BackfillCursor cursor;
    private final LongAdder rowsRead = new LongAdder();
    private final long begunAt = System.nanoTime();
    private volatile long rowsEstimated;
    private long lastMark;
    private boolean sweeping;

    /** What all copies share. */
    public record Resources(
            TableReader source,
            ReplicaRows replica,
            Executor pool,
            Throttle throttle,
            ReadConcurrency headroom,
            Policies policies) {
        /** A copy cannot tell rows that were kept on purpose from others, unless it is owed for a change to them. */
        boolean sweeps(BackfillRequest.Scope scope) {
            return scope instanceof BackfillRequest.Matching ? !policies.ignoreDeletes() : !policies.keepsRows();
        }
    }

    /** For a keyless table this takes the snapshot, so no change may be delivered meanwhile. */
    Backfill(
            Resources means,
            TargetTable target,
            BackfillRequest.Scope scope,
            BackfillRequest.Progress start,
            LongConsumer acknowledged) {
        this.means = means;
        this.target = target;
        this.scope = scope;
        this.start = start;
        this.acknowledged = acknowledged;
        this.cursor = new BackfillCursor(start);
        this.job = new TaskGroup(means.pool());
        this.snapshot = target.schema().keyless() ? means.source().snapshot(target.schema()) : null;
        job.submit(this::load);
    }

    /** Moves on if it can, and gives whether the debt is paid. Throws what the background met. */
    boolean advance(Watermarks marks) {
        job.rethrow();
        if (!job.done()) {
            return false;
        }
        if (lastMark == 0) {
            lastMark = marks.soon();
        } else if (!sweeping && marks.saved() >= lastMark) {
            sweeping = true;
            if (snapshot == null && means.sweeps(scope)) {
                job.submit(() -> means.replica().sweep(target, filter(), start.sweep()));
            } else if (snapshot == null && !target.tombstoneNeedsOnlyKey() && !target.keepsHistory()) {
                // Rows are kept, but not the old place of one that has moved.
                job.submit(() -> means.replica()
                        .sweep(target, means.replica().rewritten(target, start.version()), start.sweep()));
            }
        }
        return sweeping && job.done();
    }

    public boolean loading() {
        return lastMark == 0 && !job.done();
    }

    public void awaitLoaded() {
        job.await();
    }

    public Snapshot.Holds holds(Transaction transaction) {
        return requireNonNull(snapshot).holds(transaction);
    }

    public void cancel() {
        try {
            job.cancel();
        } finally {
            abandon();
        }
    }

    /** Frees what it holds on the source, without waiting. */
    void abandon() {
        if (snapshot != null) {
            snapshot.close();
        }
    }

    public BackfillRequest.Progress progress() {
        return cursor.progress();
    }

    public long rowsRead() {
        return start.rows() + rowsRead.sum();
    }

    public long rowsEstimated() {
        return Math.max(rowsEstimated, rowsRead());
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - begunAt);
    }

    long rowsPerSecond() {
        return 1000 * rowsRead.sum() / Math.max(1, elapsed().toMillis());
    }

    private void load() {
        TableSchema shape = target.schema();
        if (scope instanceof BackfillRequest.Matching matching) {
            insert(rows -> means.source().read(shape, matching.columns(), values(matching), rows));
            rereadLeftovers();
            return;
        }
        TableReader.Size size = means.source().estimate(shape);
        rowsEstimated = size.rows();
        if (snapshot != null) {
            try (snapshot) {
                means.headroom().admit(size, () -> insert(snapshot::read));
            }
        } else {
            loadRange(0, start.cursor(), size, new AtomicInteger(1));
        }
    }

    /** Queues the next range before it reads its own, so that ranges run in parallel and tables take turns. */
    private void loadRange(int number, @Nullable List<String> after, TableReader.Size size, AtomicInteger unfinished) {
        long rangeRows = means.throttle().limit(size.rowsWithin(RANGE_ROWS, RANGE_BYTES));
        List<String> upTo = means.source().split(target.schema(), after, rangeRows);
        if (upTo != null) {
            unfinished.incrementAndGet();
            job.submit(() -> loadRange(number + 1, upTo, size, unfinished));
        }
        String where = scope instanceof BackfillRequest.Where some ? RowCondition.check(some.condition()) : null;
        TableReader.KeyRange range = new TableReader.KeyRange(after, upTo);
        Consumer<Consumer<Row>> read = rows -> means.source().read(target.schema(), range, where, rows);
        means.headroom().admit(size, () -> cursor.done(number, upTo, insert(read)));
        if (unfinished.decrementAndGet() == 0 && where != null) {
            rereadLeftovers();
        }
    }

    /** A row that only the replica has in the scope may have left the scope rather than the table. */
    private void rereadLeftovers() {
        TableSchema shape = target.schema();
        Batches<Row> keys =
                new Batches<>(batch -> insert(rows -> means.source().read(shape, shape.key(), batch, rows)));
        means.replica().find(target, shape.key(), filter().and(means.replica().below(target, start.sweep())), keys);
        keys.flush();
    }

    private long insert(Consumer<Consumer<Row>> read) {
        RowId first = new RowId(start.version(), 0);
        RowMetadata keyed = RowMetadata.live(start.version());
        long[] count = {0};
        Throttle.run(List.of(means.throttle()), snapshot != null, job::checkCancelled, counted -> {
            means.replica()
                    .load(
                            target,
                            sink -> read.accept(row -> {
                                counted.run();
                                sink.accept(
                                        row,
                                        snapshot == null
                                                ? keyed
                                                : RowMetadata.live(start.version(), first.plus(count[0])));
                                count[0]++;
                                rowsRead.increment();
                            }));
            acknowledged.accept(count[0]);
        });
        return count[0];
    }

    private ReplicaRows.Filter filter() {
        if (scope instanceof BackfillRequest.Matching matching) {
            return means.replica().matching(target, matching.columns(), values(matching));
        }
        return scope instanceof BackfillRequest.Where some
                ? new ReplicaRows.Filter(RowCondition.check(some.condition()))
                : ReplicaRows.Filter.ALL;
    }

    private List<Row> values(BackfillRequest.Matching matching) {
        List<Column> columns = target.schema().columns(matching.columns());
        return matching.values().stream()
                .map(texts -> ValueText.load(columns, texts))
                .toList();
    }
}
