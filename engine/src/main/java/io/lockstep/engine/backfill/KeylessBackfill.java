package io.lockstep.engine.backfill;

import static java.util.Objects.requireNonNull;

import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.compare.KeylessComparison;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.insert.StagedRows;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Corrects a keyless table where it stands, while the stream goes on writing to it. It counts the replica's rows as of
 * a snapshot's moment, takes the snapshot's rows off, and writes the difference in one insert.
 */
final class KeylessBackfill extends Backfill {
    private static final long MOST_DIFFERING_BYTES = 128 << 20;

    private final Runnable drain;
    private final ReplicaReader replica;
    private final KeylessComparison comparison = new KeylessComparison();
    private final StagedRows difference;
    private Stage stage = Stage.COUNTING;
    private long awaited;
    private volatile @Nullable Snapshot snapshot;
    private long unchanged;
    private boolean feedsViews;

    /** Each is a background task, and then a wait until the checkpoint has passed its end. */
    private enum Stage {
        COUNTING,
        READING,
        WRITING
    }

    /** So many rows differ that the table is better filled anew, out of the readers' sight. */
    static final class MostlyDifferent extends RuntimeException {}

    /**
     * Begins to count. No change to the table may be on its way to ClickHouse.
     *
     * @param drain returns once that is so again
     */
    KeylessBackfill(
            Resources shared,
            TargetTable target,
            BackfillRequest request,
            StatusTracker.CopyCounter counter,
            long unthrottledRows,
            Runnable drain) {
        super(shared, target, request, counter, unthrottledRows);
        this.drain = drain;
        this.replica = shared.reader(target);
        this.difference = new StagedRows(target);
        tasks.submit(() -> replica.live(shared.replica().below(target, start.sweep()), row -> {
            tasks.checkCancelled();
            comparison.count(row, 1);
        }));
    }

    @Override
    boolean advance(Watermarks watermarks) {
        tasks.rethrow();
        if (!tasks.done()) {
            return false;
        }
        if (awaited == 0) {
            if (stage == Stage.COUNTING) {
                snapshot = shared.source().snapshot(target.schema());
            }
            awaited = watermarks.nextUrgent();
        }
        if (watermarks.saved() < awaited) {
            return false;
        }
        if (stage == Stage.WRITING) {
            return true;
        }
        awaited = 0;
        if (stage == Stage.COUNTING) {
            stage = Stage.READING;
            tasks.submit(this::read);
        } else {
            drain.run();
            stage = Stage.WRITING;
            tasks.submit(this::write);
        }
        return false;
    }

    /** While it looks at the replica's rows, the stream must not retire any. */
    @Override
    public boolean loading() {
        return stage != Stage.READING && !tasks.done();
    }

    /** The stream writes every change. Those from before the snapshot count as rows that the replica had by then. */
    @Override
    public Snapshot.Holds holds(Change.Rows changes) {
        Snapshot taken = snapshot;
        Snapshot.Holds holds = taken == null ? Snapshot.Holds.YES : taken.holds(changes.transaction());
        if (holds == Snapshot.Holds.YES && stage == Stage.COUNTING) {
            changes.changes().forEach(this::count);
            return Snapshot.Holds.NO;
        }
        return holds == Snapshot.Holds.NO ? holds : Snapshot.Holds.UNKNOWN;
    }

    @Override
    void abandon() {
        Snapshot taken = snapshot;
        if (taken != null) {
            taken.close();
        }
        comparison.close();
        difference.close();
    }

    private void count(RowChange change) {
        if (change instanceof RowChange.Insert insert) {
            comparison.count(replica.expected(insert.after()), 1);
        } else if (change instanceof RowChange.Update update) {
            comparison.count(replica.expected(update.before()), -1);
            comparison.count(replica.expected(update.after()), 1);
        } else {
            comparison.count(replica.expected(((RowChange.Delete) change).before()), -1);
        }
    }

    private void read() {
        try (Snapshot source = requireNonNull(snapshot)) {
            comparison.seal();
            feedsViews = new ReplicaCatalog(shared.replica().clickHouse())
                    .feedsViews(target.table().name());
            shared.concurrency()
                    .admit(
                            estimate(),
                            () -> throttled(counted -> source.read(row -> {
                                counted.run();
                                if (comparison.take(replica.expected(row))) {
                                    unchanged++;
                                } else {
                                    stage(row, RowMetadata.live(start.version(), nextId()));
                                }
                            })));
        }
    }

    /** Any of a row's copies may go, also one that came after the snapshot: the stream may have retired the others. */
    private void write() {
        if (comparison.anyLeft() && shared.sweeps(scope)) {
            replica.liveWithIds(ReplicaRows.Filter.ALL, (row, id) -> {
                tasks.checkCancelled();
                if (comparison.take(row)) {
                    stage(row, RowMetadata.retirement(start.version(), id, nextId()));
                }
            });
        }
        difference.write(shared.replica().clickHouse());
        counter.add(difference.rows(), unchanged);
    }

    private void stage(Row row, RowMetadata metadata) {
        // Views would miss a shadow table's rows.
        if (!feedsViews && difference.bytes() > MOST_DIFFERING_BYTES) {
            throw new MostlyDifferent();
        }
        difference.add(row, metadata);
    }

    private RowId nextId() {
        return new RowId(start.version(), difference.rows());
    }
}
