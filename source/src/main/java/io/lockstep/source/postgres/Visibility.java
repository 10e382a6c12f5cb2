package io.lockstep.source.postgres;

import io.lockstep.model.Problem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Lets a read wait until it will see all that the stream has shown. A commit is in the log before other sessions see
 * it, and for as long as a synchronous standby takes to answer.
 */
final class Visibility {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final long PAUSE_MILLIS = 5;

    private final Server server;
    private final List<Long> unseen = new ArrayList<>();
    private Xids seen;

    Visibility(Server server, Xids seen) {
        this.server = server;
        this.seen = seen;
    }

    synchronized void streamed(long xid) {
        if (!seen.sees(xid)) {
            unseen.add(xid);
        }
    }

    synchronized void saw(Xids xids) {
        seen = xids;
        unseen.removeIf(xids::sees);
    }

    void await() {
        List<Long> awaited;
        synchronized (this) {
            awaited = new ArrayList<>(unseen);
        }
        long began = System.nanoTime();
        while (!awaited.isEmpty()) {
            Xids xids = Xids.now(server);
            saw(xids);
            awaited.removeIf(xids::sees);
            if (!awaited.isEmpty()) {
                if (System.nanoTime() - began > PATIENCE.toNanos()) {
                    throw new Problem.Outage(
                            "Transaction " + awaited.get(0) + " is committed on " + server
                                    + " but still not visible. Check its synchronous standbys.",
                            null);
                }
                Pause.millis(PAUSE_MILLIS);
            }
        }
    }
}
