package io.lockstep.source.mysql.server;

import io.lockstep.model.Problem;
import io.lockstep.source.mysql.connection.MySqlConnections;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Polls a server until the commits that are under way have finished. */
final class CommitPoll {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(50);
    static final Duration FALLBACK_WAIT = Duration.ofMillis(250);

    private CommitPoll() {}

    /** Until none of those that are unfinished now, and matter, is still so. */
    static void until(MySqlConnections server, Supplier<Set<String>> unfinished, Predicate<String> matters) {
        Set<String> awaited = unfinished.get();
        awaited.removeIf(matters.negate());
        long start = System.nanoTime();
        while (!awaited.isEmpty()) {
            long waited = System.nanoTime() - start;
            if (waited > TIMEOUT.toNanos()) {
                throw new Problem.Outage(server + " does not finish committing " + awaited + ".", null);
            }
            pause(Math.min(waited, LONGEST_PAUSE.toNanos()));
            awaited.retainAll(unfinished.get());
        }
    }

    /** For a server that cannot tell. */
    static void briefly() {
        pause(FALLBACK_WAIT.toNanos());
    }

    private static void pause(long nanos) {
        long until = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = until - System.nanoTime()) {
            LockSupport.parkNanos(left);
            if (Thread.currentThread().isInterrupted()) {
                throw new Problem.Outage("Waiting for a commit on MySQL was interrupted.", null);
            }
        }
    }
}
