package io.lockstep.engine.backfill;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.stream.TableWriter;
import io.lockstep.engine.table.RunningBackfill;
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
import io.lockstep.writer.sql.ReservedColumns;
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
 * One running backfill. Its rows are loaded in the background, at one version that every later change supersedes. Once
 * the checkpoint has passed the last read, the older rows that were not read again are swept: they get tombstones.
 */
public final class Backfill implements RunningBackfill {
    private static final long RANGE_ROWS = 500_000;
    private static final long RANGE_BYTES = 128 << 20;

    private final Resources shared;
    private final TargetTable target;
    private final String reason;
    private final BackfillRequest.Scope scope;
    private final BackfillRequest.Progress start;
    private final LongConsumer acknowledged;
    private final @Nullable Snapshot snapshot;
    private final TaskGroup tasks;
    private final BackfillCursor cursor;
    private final LongAdder rowsRead = new LongAdder();
    private final long begunAt = System.nanoTime();
    private volatile long rowsEstimated;
    private long afterLastRead;
    private boolean sweeping;

    /** What all backfills share. */
    public record Resources(
            TableReader source,
            ReplicaRows replica,
            Executor pool,
            Throttle throttle,
            ReadConcurrency concurrency,
            Policies policies) {
        /** A backfill cannot tell rows that were kept on purpose from others, unless a change to them caused it. */
        boolean sweeps(BackfillRequest.Scope scope) {
            return scope instanceof BackfillRequest.Matching ? !policies.ignoreDeletes() : !policies.keepsRows();
        }
    }

    /** Starts loading at once. */
    Backfill(
            Resources shared,
            TargetTable target,
            BackfillRequest request,
            TableWriter.BackfillStart from,
            LongConsumer acknowledged) {
        this.shared = shared;
        this.target = target;
        this.reason = request.reason();
        this.scope = request.scope();
        this.start = from.progress();
        this.snapshot = from.snapshot();
        this.acknowledged = acknowledged;
        this.cursor = new BackfillCursor(start);
        this.tasks = new TaskGroup(shared.pool());
        tasks.submit(this::load);
    }

    /** Moves on if it can, and returns whether it is done. Throws what a background task threw. */
    boolean advance(Watermarks watermarks) {
        tasks.rethrow();
        if (!tasks.done()) {
            return false;
        }
        if (afterLastRead == 0) {
            afterLastRead = watermarks.nextUrgent();
        } else if (!sweeping && watermarks.saved() >= afterLastRead) {
            sweeping = true;
            if (snapshot == null && shared.sweeps(scope)) {
                tasks.submit(() -> sweep(filter()));
            } else if (snapshot == null && !target.tombstoneNeedsOnlyKey() && !target.keepsHistory()) {
                // Rows are kept, but not the old place of one that has moved.
                tasks.submit(() -> sweep(shared.replica().rewritten(target, start.version())));
            }
        }
        return sweeping && tasks.done();
    }

    @Override
    public boolean loading() {
        return afterLastRead == 0 && !tasks.done();
    }

    @Override
    public void awaitLoaded() {
        tasks.await();
    }

    @Override
    public Snapshot.Holds holds(Transaction transaction) {
        return requireNonNull(snapshot).holds(transaction);
    }

    @Override
    public void cancel() {
        try {
            tasks.cancel();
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

    @Override
    public BackfillRequest.Progress progress() {
        return cursor.progress();
    }

    @Override
    public Status.BackfillStatus status() {
        long done = start.rows() + rowsRead.sum();
        return new Status.BackfillStatus(reason, true, done, Math.max(rowsEstimated, done));
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - begunAt);
    }

    long rowsPerSecond() {
        return 1000 * rowsRead.sum() / Math.max(1, elapsed().toMillis());
    }

    private void sweep(ReplicaRows.Filter rows) {
        shared.replica().sweep(target, rows, start.sweep());
    }

    private void load() {
        TableSchema schema = target.schema();
        if (scope instanceof BackfillRequest.Matching matching) {
            insert(rows -> shared.source().read(schema, matching.columns(), values(matching), rows));
            refetchLeftovers();
            return;
        }
        TableReader.Size size = shared.source().estimate(schema);
        rowsEstimated = size.rows();
        if (snapshot != null) {
            try (snapshot) {
                shared.concurrency().admit(size, () -> insert(snapshot::read));
            }
        } else {
            loadRange(0, start.cursor(), size, new AtomicInteger(1));
        }
    }

    /** Queues the next range before it reads its own, so that ranges run in parallel and tables take turns. */
    private void loadRange(int number, @Nullable List<String> after, TableReader.Size size, AtomicInteger unfinished) {
        long rangeRows = shared.throttle().limit(size.rowsWithin(RANGE_ROWS, RANGE_BYTES));
        List<String> upTo = shared.source().split(target.schema(), after, rangeRows);
        if (upTo != null) {
            unfinished.incrementAndGet();
            tasks.submit(() -> loadRange(number + 1, upTo, size, unfinished));
        }
        String where = scope instanceof BackfillRequest.Where some ? RowCondition.check(some.condition()) : null;
        TableReader.KeyRange range = new TableReader.KeyRange(after, upTo);
        Consumer<Consumer<Row>> read = rows -> shared.source().read(target.schema(), range, where, rows);
        shared.concurrency().admit(size, () -> cursor.done(number, upTo, insert(read)));
        if (unfinished.decrementAndGet() == 0 && where != null) {
            refetchLeftovers();
        }
    }

    /** A row that only the replica has in the scope may have left the scope rather than the table. */
    private void refetchLeftovers() {
        TableSchema schema = target.schema();
        Batches<Row> keys =
                new Batches<>(batch -> insert(rows -> shared.source().read(schema, schema.key(), batch, rows)));
        ReplicaRows.Filter older = filter().and(shared.replica().below(target, start.sweep()));
        shared.replica().find(target, schema.key(), older, keys);
        keys.flush();
    }

    private long insert(Consumer<Consumer<Row>> read) {
        RowId first = new RowId(start.version(), 0);
        RowMetadata keyed = RowMetadata.live(start.version());
        long[] count = {0};
        Throttle.run(List.of(shared.throttle()), snapshot != null, tasks::checkCancelled, counted -> {
            ReplicaRows replica = shared.replica();
            replica.load(
                    target,
                    sink -> read.accept(row -> {
                        counted.run();
                        sink.accept(
                                row,
                                snapshot == null ? keyed : RowMetadata.live(start.version(), first.plus(count[0])));
                        count[0]++;
                        rowsRead.increment();
                    }));
            acknowledged.accept(count[0]);
        });
        return count[0];
    }

    private ReplicaRows.Filter filter() {
        if (scope instanceof BackfillRequest.Matching matching) {
            return shared.replica().matching(target, matching.columns(), values(matching));
        }
        return scope instanceof BackfillRequest.Where some
                ? new ReplicaRows.Filter(ReservedColumns.translate(RowCondition.check(some.condition())))
                : ReplicaRows.Filter.ALL;
    }

    private List<Row> values(BackfillRequest.Matching matching) {
        List<Column> columns = target.schema().columns(matching.columns());
        return matching.values().stream()
                .map(texts -> ValueText.load(columns, texts))
                .toList();
    }
}
