package io.lockstep.engine.stream;

import java.time.Duration;
import java.time.Instant;

/** The least time between a table's unfilled chunks. Each becomes a part, which ClickHouse must merge. */
public final class FlushInterval {
    private static final Duration AT_REST = Duration.ofMillis(150);
    private static final Duration FLOWING = Duration.ofMillis(200);
    private static final Duration CATCHING_UP = Duration.ofSeconds(3);

    /** Longer than the pauses within a backlog. */
    private static final long REST_NANOS = Duration.ofMillis(60).toNanos();

    private static final Duration FAR_BEHIND = Duration.ofSeconds(5);

    private long flowedAt = System.nanoTime();
    private Instant committed = Instant.MIN;

    /** Rows have come that the source committed at this moment. */
    public void onRows(Instant moment) {
        committed = moment;
        flowedAt = System.nanoTime();
    }

    public Duration current() {
        if (System.nanoTime() - flowedAt >= REST_NANOS) {
            return AT_REST;
        }
        return committed.isBefore(Instant.now().minus(FAR_BEHIND)) ? CATCHING_UP : FLOWING;
    }
}
