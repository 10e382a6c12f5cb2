package io.lockstep.source.mysql.server;

import org.jspecify.annotations.Nullable;

/**
 * Waits until readers see what has been logged. MySQL sends a transaction to its replicas before it commits it: for
 * microseconds as a rule, and for seconds under semi-synchronous replication.
 */
public final class MySqlVisibility {
    private final ServerDialect dialect;
    private volatile @Nullable StartedTransaction lastStarted;
    private volatile @Nullable StartedTransaction lastVisible;

    /** One transaction's start, with the GTIDs up to and including it. */
    private record StartedTransaction(long place, @Nullable Gtids gtids) {}

    MySqlVisibility(ServerDialect dialect) {
        this.dialect = dialect;
    }

    /** Called before any part of a transaction is delivered. */
    public void begin(long place, @Nullable Gtids gtids) {
        lastStarted = new StartedTransaction(place, gtids);
    }

    /** Waits for the transactions that the stream has begun to deliver. */
    public void awaitDelivered() {
        StartedTransaction latest = lastStarted;
        if (latest != null && !latest.equals(lastVisible)) {
            dialect.awaitCommitted(latest.place(), latest.gtids());
            lastVisible = latest;
        }
    }

    /** Waits for all transactions that were in the log before this call. */
    public void awaitLogged() {
        dialect.awaitLogged();
    }
}
