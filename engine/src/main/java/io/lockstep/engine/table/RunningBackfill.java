package io.lockstep.engine.table;

import io.lockstep.engine.status.Status;
import io.lockstep.model.Transaction;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.BackfillRequest;

/** What a table needs of the backfill that is running for it. */
public interface RunningBackfill {
    BackfillRequest.Progress progress();

    Status.BackfillStatus status();

    /** Whether rows that it has read may still be on their way to ClickHouse. */
    boolean loading();

    void awaitLoaded();

    /** Only for a keyless table, which is read from a snapshot. */
    Snapshot.Holds holds(Transaction transaction);

    /** Returns once it writes no more. */
    void cancel();
}
