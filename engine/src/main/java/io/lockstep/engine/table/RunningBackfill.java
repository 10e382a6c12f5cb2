package io.lockstep.engine.table;

import io.lockstep.engine.status.Status;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.BackfillRequest;

/** What a table needs of the backfill that is running for it. */
public interface RunningBackfill {
    BackfillRequest.Progress progress();

    Status.BackfillStatus status();

    /** Whether rows that it has read may still be on their way to ClickHouse. */
    boolean loading();

    void awaitLoaded();

    /** Whether the rows that it copies into a keyless table's shadow table hold these changes. Asked once for each. */
    default Snapshot.Holds holds(Change.Rows changes) {
        return Snapshot.Holds.NO;
    }

    /** Whether a finished read of a filtered table has the row of this key, and has yet to write it. */
    default boolean hasStaged(Row key) {
        return false;
    }

    /** Returns once it writes no more. */
    void cancel();
}
