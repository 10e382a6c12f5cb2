package io.lockstep.engine.backfill;

import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.model.Change;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;

/** Fills a keyless table's shadow table from a snapshot. The stream adds the transactions that the snapshot lacks. */
final class ShadowBackfill extends Backfill {
    private final Snapshot snapshot;
    private long afterRead;
    private long rows;

    /** Takes the snapshot at once, so that it holds exactly the changes that the stream has discarded. */
    ShadowBackfill(
            Resources shared,
            TargetTable target,
            BackfillRequest request,
            StatusTracker.CopyCounter counter,
            long unthrottledRows) {
        super(shared, target, request, counter, unthrottledRows);
        this.snapshot = shared.source().snapshot(target.schema());
        tasks.submit(() -> {
            try (snapshot) {
                shared.concurrency().admit(estimate(), this::load);
            }
        });
    }

    /** The read found today's table, and the stream may still bring DDL from before that. */
    @Override
    boolean advance(Watermarks watermarks) {
        tasks.rethrow();
        if (afterRead == 0 && tasks.done()) {
            afterRead = watermarks.nextUrgent();
        }
        return afterRead != 0 && watermarks.saved() >= afterRead;
    }

    @Override
    public boolean loading() {
        return !tasks.done();
    }

    @Override
    public Snapshot.Holds holds(Change.Rows changes) {
        return snapshot.holds(changes.transaction());
    }

    @Override
    void abandon() {
        snapshot.close();
    }

    private void load() {
        throttled(counted -> shared.replica()
                .load(
                        target,
                        sink -> snapshot.read(row -> {
                            counted.run();
                            sink.accept(row, RowMetadata.live(start.version(), new RowId(start.version(), rows++)));
                        })));
        counter.add(rows, 0);
    }
}
