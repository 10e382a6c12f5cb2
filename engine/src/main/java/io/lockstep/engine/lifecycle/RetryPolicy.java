package io.lockstep.engine.lifecycle;

import io.lockstep.engine.status.Status;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Backoff;
import io.lockstep.writer.client.StatementRejected;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what follows a failed run: another from the saved state, or a halt. */
public final class RetryPolicy {
    private static final Logger LOG = LoggerFactory.getLogger(RetryPolicy.class);
    private static final int MOST_STRIKES = 3;
    private static final int MOST_STRIKES_IN_ALL = 20;
    private static final long FORGIVEN_NANOS = Duration.ofMinutes(1).toNanos();
    private static final long STEADY_NANOS = Duration.ofSeconds(3).toNanos();

    private final StatusTracker board;
    private final Backoff backoff = new Backoff();
    private final List<String> strikes = new ArrayList<>();
    private long lastStrike = System.nanoTime();

    public RetryPolicy(StatusTracker board) {
        this.board = board;
    }

    /** How long to wait before the next run; empty if the pipeline halts. */
    public Optional<Duration> after(RuntimeException failure, long ranNanos) {
        if (ranNanos > STEADY_NANOS) {
            backoff.reset();
        }
        String reason = reason(failure);
        boolean passing = failure instanceof Problem.Outage || failure instanceof CancellationException;
        if (failure instanceof Problem.Halt || failure instanceof Problem.Refusal || (!passing && struckOut(reason))) {
            board.halted(reason);
            return Optional.empty();
        }
        board.enter(Status.State.RETRYING);
        board.retrying(reason);
        return Optional.of(backoff.next());
    }

    /**
     * A start mends a table that was changed by hand, so what ClickHouse refused is worth a few more tries. Refusals for
     * different causes have more, since each may have been mended.
     */
    private boolean struckOut(String reason) {
        long now = System.nanoTime();
        if (now - lastStrike > FORGIVEN_NANOS) {
            strikes.clear();
        }
        lastStrike = now;
        String cause = reason.replaceAll("\\(queryId=[^)]*\\)", "");
        strikes.add(cause);
        if (Collections.frequency(strikes, cause) < MOST_STRIKES && strikes.size() < MOST_STRIKES_IN_ALL) {
            return false;
        }
        strikes.clear();
        return true;
    }

    private static String reason(RuntimeException failure) {
        if (failure instanceof Problem) {
            return String.valueOf(failure.getMessage());
        } else if (failure instanceof StatementRejected) {
            return failure.getMessage() + " Remove the cause in ClickHouse, then resume.";
        } else if (failure instanceof CancellationException) {
            return "The pipeline's lock was lost.";
        }
        LOG.error("Unexpected failure", failure);
        return "Lockstep failed with " + failure + ". Nothing is lost; please report it with the log.";
    }
}
