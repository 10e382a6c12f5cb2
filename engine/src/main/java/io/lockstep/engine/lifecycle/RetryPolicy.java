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
    private static final int MOST_REPEATS = 3;
    private static final int MOST_FAILURES = 20;
    private static final long FORGET_NANOS = Duration.ofMinutes(1).toNanos();
    private static final long STEADY_NANOS = Duration.ofSeconds(3).toNanos();

    private final StatusTracker status;
    private final Backoff backoff = new Backoff();
    private final List<String> failures = new ArrayList<>();
    private long lastFailureAt = System.nanoTime();

    public RetryPolicy(StatusTracker status) {
        this.status = status;
    }

    /** How long to wait before the next run; empty if the pipeline halts. */
    public Optional<Duration> after(RuntimeException failure, long ranNanos) {
        if (ranNanos > STEADY_NANOS) {
            backoff.reset();
        }
        String reason = reason(failure);
        boolean temporary = failure instanceof Problem.Outage || failure instanceof CancellationException;
        if (failure instanceof Problem.Halt
                || failure instanceof Problem.Refusal
                || (!temporary && failedTooOften(reason))) {
            status.halted(reason);
            if (failure instanceof Problem.Halt halt && halt.skippable()) {
                status.haltedOnDdl();
            }
            return Optional.empty();
        }
        status.enter(Status.State.RETRYING);
        status.retrying(reason);
        return Optional.of(backoff.next());
    }

    /**
     * A start corrects a table that was changed by hand, so what ClickHouse refused is worth a few more tries. Refusals for
     * different causes have more, since each may have been corrected.
     */
    private boolean failedTooOften(String reason) {
        long now = System.nanoTime();
        if (now - lastFailureAt > FORGET_NANOS) {
            failures.clear();
        }
        lastFailureAt = now;
        String cause = StatusTracker.withoutQueryId(reason);
        failures.add(cause);
        if (Collections.frequency(failures, cause) < MOST_REPEATS && failures.size() < MOST_FAILURES) {
            return false;
        }
        failures.clear();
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
