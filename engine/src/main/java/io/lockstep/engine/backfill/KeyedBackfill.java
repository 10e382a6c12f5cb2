package io.lockstep.engine.backfill;

import static java.util.Objects.requireNonNull;

import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.compare.KeyedComparison;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.task.TaskGroup;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.sql.ReservedColumns;
import io.lockstep.writer.table.TableUsage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Backfills a keyed table, range by range. Ranges are read in parallel, and of each only what differs from the replica
 * is staged. As in DBLog, that is written once the checkpoint has passed the read: the stream then has no older change
 * to put over it, and no DDL that gave the table's names another meaning.
 */
final class KeyedBackfill extends Backfill {
    private static final long RANGE_ROWS = 500_000;
    /** The hashes of this many rows stay on the heap. */
    private static final long COMPARED_RANGE_ROWS = 125_000;

    /** Each range becomes a part, and ClickHouse spends more on merging parts than on writing them. */
    private static final long RANGE_BYTES = 128 << 20;

    /** How many bytes of rows may wait in temporary files before no further read begins. */
    private static final long MOST_STAGED_BYTES = 2 * RANGE_BYTES;

    private static final int MOST_HALVINGS = 10;

    private final ReplicaReader replica;
    private final TableUsage usage;
    private final List<Long> columnIds;
    private final int halvings;
    private final boolean inherited;
    private final TaskGroup writes;
    private final Map<Integer, Read> read = new ConcurrentHashMap<>();
    private final Deque<Awaiting> awaiting = new ArrayDeque<>();
    private final Set<StagedRange> open = ConcurrentHashMap.newKeySet();
    private final Queue<Deferred> deferred = new ConcurrentLinkedQueue<>();
    private final AtomicInteger unfinished = new AtomicInteger(1);
    private final AtomicInteger numbers = new AtomicInteger();
    private final BackfillCursor cursor;
    private volatile @Nullable TableHashes hashes;
    private volatile ReplicaRows.Contents found = ReplicaRows.Contents.NONE;
    private int nextNumber;

    private record Read(int number, @Nullable List<String> upTo, StagedRange rows) {}

    private record Awaiting(Read range, long watermark) {}

    private record Deferred(BooleanSupplier due, Runnable task) {}

    /**
     * Starts reading at once.
     *
     * @param before the table's last backfill, if that was stopped
     */
    KeyedBackfill(
            Resources shared,
            CapturedTable table,
            TableUsage usage,
            BackfillRequest request,
            StatusTracker.CopyCounter counter,
            @Nullable KeyedBackfill before) {
        super(shared, table.target(), request, counter);
        this.replica = shared.reader(target);
        this.usage = usage;
        this.columnIds = table.columnIds();
        this.writes = new TaskGroup(shared.writers());
        this.cursor = new BackfillCursor(start);
        boolean resumes = before != null && before.start.version() == start.version();
        // Ranges shrink until one fits between two schema changes.
        int stuck = before != null && start.equals(before.start) ? 1 : 0;
        this.halvings = resumes ? Math.min(MOST_HALVINGS, requireNonNull(before).halvings + stuck) : 0;
        TableHashes earlier = before == null ? null : before.hashes;
        this.inherited = earlier != null && earlier.suits(start, columnIds);
        if (inherited) {
            this.hashes = earlier;
        } else if (earlier != null) {
            earlier.close();
        }
        tasks.submit(this::begin);
    }

    @Override
    boolean advance(Watermarks watermarks) {
        tasks.rethrow();
        writes.rethrow();
        // Asked first, since a task hands on its work before it ends.
        boolean done = !loading();
        for (Deferred next = deferred.peek(); next != null && next.due().getAsBoolean(); next = deferred.peek()) {
            tasks.submit(deferred.remove().task());
        }
        // In order, so that a backfill that stops leaves no written range beyond its cursor.
        while (read.containsKey(nextNumber)) {
            awaiting.add(new Awaiting(requireNonNull(read.remove(nextNumber++)), watermarks.nextUrgent()));
        }
        while (!awaiting.isEmpty() && watermarks.saved() >= awaiting.element().watermark()) {
            Read range = awaiting.remove().range();
            writes.submit(() -> write(range));
        }
        return done;
    }

    @Override
    public boolean loading() {
        return reading() || !open.isEmpty();
    }

    @Override
    boolean reading() {
        return unfinished.get() > 0 || super.reading();
    }

    @Override
    boolean working() {
        return reading() || !writes.done();
    }

    @Override
    public void cancel() {
        try {
            writes.cancel();
        } finally {
            super.cancel();
        }
    }

    @Override
    void abandon() {
        open.forEach(StagedRange::close);
    }

    @Override
    public boolean hasStaged(Row key) {
        return open.stream().anyMatch(range -> range.hasStaged(key));
    }

    /** Whether a backfill that goes on from this one needs no new scan of the replica. */
    boolean handsOnHashes(BackfillRequest.Progress progress, List<Long> currentIds) {
        TableHashes whole = hashes;
        return whole == null || whole.suits(progress, currentIds);
    }

    /** No later backfill goes on from this one. */
    void discard() {
        TableHashes whole = hashes;
        if (whole != null) {
            whole.close();
        }
    }

    @Override
    public BackfillRequest.Progress progress() {
        return cursor.progress();
    }

    private void begin() {
        found = usage.surelyEmpty()
                ? ReplicaRows.Contents.NONE
                : shared.replica().contents(target, start.sweep());
        if (scope instanceof BackfillRequest.Matching matching) {
            BiConsumer<Runnable, Consumer<Row>> rows = (counted, each) -> shared.source()
                    .read(target.schema(), matching.columns(), matching.rows(target.schema()), counted, each);
            stage(numbers.getAndIncrement(), null, new TableReader.Size(0, 0), ReplicaRows.Filter.ALL, rows);
            unfinished.decrementAndGet();
            return;
        }
        TableReader.Size size = estimate();
        if (!inherited && compares() && !replica.sharesRanges()) {
            ReplicaRows.Filter hashed = usage.feedsViews()
                    ? filter()
                    : filter().and(shared.replica().below(target, start.sweep()));
            hashes = new TableHashes(this, columnIds, hashed, size);
        }
        TableHashes whole = hashes;
        Runnable first = () -> readRange(start.cursor(), size);
        if (whole == null) {
            first.run();
            return;
        }
        deferred.add(new Deferred(whole::ready, () -> {
            if (inherited && !whole.suits(start, columnIds)) {
                throw new Problem.SchemaChanged(target.table().name() + " was altered while it was scanned.", null);
            }
            first.run();
        }));
    }

    /** Rows that an interrupted first copy wrote do no harm if they are written again, except to views. */
    private boolean compares() {
        return found.olderRows() || (found.anyRows() && usage.feedsViews());
    }

    /** Queues the next range before it reads its own, so that ranges run in parallel and tables take turns. */
    private void readRange(@Nullable List<String> after, TableReader.Size size) {
        BooleanSupplier hasRoom = () -> shared.stagedBytes().get() < MOST_STAGED_BYTES;
        if (!hasRoom.getAsBoolean()) {
            deferred.add(new Deferred(hasRoom, () -> readRange(after, size)));
            return;
        }
        long most = size.rowsWithin(compares() ? COMPARED_RANGE_ROWS : RANGE_ROWS, RANGE_BYTES);
        long rows = shared.throttle().limit(Math.max(1, most >> halvings));
        List<String> upTo = shared.source().split(target.schema(), after, rows);
        int number = numbers.getAndIncrement();
        if (upTo != null) {
            unfinished.incrementAndGet();
            tasks.submit(() -> readRange(upTo, size));
        }
        String where = scope instanceof BackfillRequest.Where some ? RowCondition.check(some.condition()) : null;
        TableReader.KeyRange range = new TableReader.KeyRange(after, upTo);
        ReplicaRows.Filter part = replica.sharesRanges() ? replica.within(range) : ReplicaRows.Filter.ALL;
        stage(number, upTo, size, part, (counted, each) -> shared.source().read(target.schema(), range, where, each));
        TableHashes whole = hashes;
        if (unfinished.decrementAndGet() == 0 && whole != null) {
            StagedRange rest = newRange();
            if (found.olderRows()) {
                conclude(rest, whole.comparison(), !whole.fromFirstRange(), this::throttled);
            }
            handOn(numbers.getAndIncrement(), null, rest);
        }
    }

    private void stage(
            int number,
            @Nullable List<String> upTo,
            TableReader.Size size,
            ReplicaRows.Filter part,
            BiConsumer<Runnable, Consumer<Row>> source) {
        TableHashes whole = hashes;
        StagedRange range = newRange();
        throttled(counted -> shared.concurrency().admit(size, () -> {
            try (KeyedComparison own = whole == null && compares() ? compareWith(part) : null) {
                KeyedComparison comparison = whole == null ? own : whole.comparison();
                source.accept(counted, row -> {
                    counted.run();
                    range.offer(row, comparison);
                });
                if (own != null) {
                    conclude(range, own, false, reads -> reads.accept(counted));
                }
            }
            handOn(number, upTo, range);
        }));
    }

    /**
     * A row that the reads did not show may be there still: it has left the scope rather than the table, or it was
     * {@code skipped} with the ranges that an earlier run had done.
     */
    private void conclude(
            StagedRange range, KeyedComparison comparison, boolean skipped, Consumer<Consumer<Runnable>> throttled) {
        if (skipped || !(scope instanceof BackfillRequest.Whole)) {
            range.refetch(comparison, throttled);
        }
        range.conclude(comparison);
    }

    private KeyedComparison compareWith(ReplicaRows.Filter part) {
        return new KeyedComparison(
                target,
                rows -> replica.livePlaced(part.and(filter()), row -> {
                    tasks.checkCancelled();
                    rows.accept(row);
                }));
    }

    private StagedRange newRange() {
        TableHashes whole = hashes;
        TableSchema schema = target.schema();
        StagedRange range =
                new StagedRange(this, replica, whole == null ? schema.names() : whole.names(schema, columnIds));
        open.add(range);
        return range;
    }

    private void handOn(int number, @Nullable List<String> upTo, StagedRange range) {
        range.finish();
        read.put(number, new Read(number, upTo, range));
    }

    private void write(Read range) {
        // The last range is always read again, and inherited hashes do not know that it may have been written.
        long seenAbove = inherited && range.upTo() == null ? start.sweep() : start.version();
        range.rows().write(usage.feedsViews() ? seenAbove : null, writes::checkCancelled);
        cursor.done(range.number(), range.upTo(), range.rows().rowsRead());
        range.rows().close();
        open.remove(range.rows());
    }

    private ReplicaRows.Filter filter() {
        if (scope instanceof BackfillRequest.Matching matching) {
            return shared.replica().matching(target, matching.columns(), matching.rows(target.schema()));
        }
        return scope instanceof BackfillRequest.Where some
                ? new ReplicaRows.Filter(ReservedColumns.translate(RowCondition.check(some.condition())))
                : ReplicaRows.Filter.ALL;
    }
}
