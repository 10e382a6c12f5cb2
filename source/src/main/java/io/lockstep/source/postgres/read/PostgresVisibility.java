package io.lockstep.source.postgres.read;

import io.lockstep.model.Problem;
import io.lockstep.source.postgres.catalog.XidSnapshot;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.PostgresPause;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes a read wait until it will see every transaction that the stream has delivered. A commit is in the WAL before
 * other sessions see it, for as long as a synchronous standby takes to answer.
 */
public final class PostgresVisibility {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final long PAUSE_MILLIS = 5;

    private final PostgresConnections server;
    private final List<Long> unseen = new ArrayList<>();
    private XidSnapshot seen;

    public PostgresVisibility(PostgresConnections server, XidSnapshot seen) {
        this.server = server;
        this.seen = seen;
    }

    public synchronized void onStreamed(long xid) {
        if (!seen.sees(xid)) {
            unseen.add(xid);
        }
    }

    public synchronized void onSnapshot(XidSnapshot xids) {
        seen = xids;
        unseen.removeIf(xids::sees);
    }

    public void await() {
        List<Long> awaited;
        synchronized (this) {
            awaited = new ArrayList<>(unseen);
        }
        long began = System.nanoTime();
        while (!awaited.isEmpty()) {
            XidSnapshot xids = XidSnapshot.now(server);
            onSnapshot(xids);
            awaited.removeIf(xids::sees);
            if (!awaited.isEmpty()) {
                if (System.nanoTime() - began > TIMEOUT.toNanos()) {
                    throw new Problem.Outage(
                            "Transaction " + awaited.get(0) + " is committed on " + server
                                    + " but still not visible. Check its synchronous standbys.",
                            null);
                }
                PostgresPause.millis(PAUSE_MILLIS);
            }
        }
    }
}
