package io.lockstep.source.mysql.server;

import io.lockstep.model.Problem;
import io.lockstep.source.mysql.connection.MySqlConnections;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Waits until readers see what has been logged. MySQL sends a transaction to its replicas before it commits it: for
 * microseconds as a rule, and for seconds under semi-synchronous replication.
 */
public final class MySqlVisibility {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(50);
    private static final Duration FALLBACK_WAIT = Duration.ofMillis(250);
    /** An idle or background thread may go on showing the state of its last commit. */
    private static final String COMMITTING = """
            SELECT CONCAT(THREAD_ID, ':', IFNULL(MAX(EVENT_ID), 0))
            FROM performance_schema.threads LEFT JOIN performance_schema.events_statements_current USING (THREAD_ID)
            WHERE TYPE = 'FOREGROUND' AND PROCESSLIST_COMMAND NOT IN ('Sleep', 'Daemon')
                AND (PROCESSLIST_STATE = 'waiting for handler commit' OR LEFT(PROCESSLIST_INFO, 9) = 'XA COMMIT'
                    OR PROCESSLIST_STATE LIKE 'Waiting for semi-sync ACK%')
            GROUP BY THREAD_ID""";

    private final MySqlConnections server;
    private final ServerVariables variables;
    private volatile @Nullable StartedTransaction lastStarted;
    private volatile @Nullable StartedTransaction lastVisible;

    /** One transaction's start, with the GTIDs up to and including it. */
    private record StartedTransaction(long place, @Nullable Gtids gtids) {}

    MySqlVisibility(MySqlConnections server, ServerVariables variables) {
        this.server = server;
        this.variables = variables;
    }

    /** Called before any part of a transaction is delivered. */
    public void begin(long place, @Nullable Gtids gtids) {
        lastStarted = new StartedTransaction(place, gtids);
    }

    /** Waits for the transactions that the stream has begun to deliver. */
    public void awaitDelivered() {
        StartedTransaction latest = lastStarted;
        if (latest != null && !latest.equals(lastVisible)) {
            Gtids gtids = latest.gtids();
            if (gtids == null || !variables.hasGtids()) {
                awaitLogged();
            } else {
                await(this::owned, gtid -> gtids.contains(Gtids.parse(gtid)));
            }
            lastVisible = latest;
        }
    }

    /** Waits for all transactions that were in the log before this call. */
    public void awaitLogged() {
        if (variables.hasGtids()) {
            // A replica owns its source's GTID from the transaction's start, however long that runs before it is
            // logged.
            Predicate<String> local = gtid -> gtid.startsWith(variables.uuid());
            boolean applying = !owned().stream().allMatch(local);
            await(this::owned, local);
            if (!applying) {
                return;
            }
        }
        if (!variables.isOn("performance_schema")) {
            pause(FALLBACK_WAIT.toNanos());
            return;
        }
        try {
            await(this::committing, thread -> true);
        } catch (Problem.Refusal denied) {
            if (!variables.hasGtids()) {
                throw denied;
            }
            pause(FALLBACK_WAIT.toNanos());
        }
    }

    private void await(Supplier<Set<String>> unfinished, Predicate<String> matters) {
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

    /** A GTID is owned from before it is logged until its transaction has been committed. */
    private Set<String> owned() {
        return Gtids.parse(server.value("SELECT @@global.gtid_owned").replaceAll("#\\d+", ""))
                .members();
    }

    private Set<String> committing() {
        return server.rows(COMMITTING).stream().map(row -> row.get(0)).collect(Collectors.toCollection(HashSet::new));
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
