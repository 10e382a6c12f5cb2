package io.lockstep.engine.stream;

import java.time.Duration;
import java.time.Instant;

/** The least time between a table's unfilled chunks. Each becomes a part, which ClickHouse must merge. */
public final class FlushInterval {
    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Duration LONGEST = Duration.ofMillis(500);
    private static final Duration CATCHING_UP = Duration.ofSeconds(3);

    /** Longer than the pauses within a backlog. */
    private static final long REST_NANOS = Duration.ofMillis(60).toNanos();

    private static final Duration FAR_BEHIND = Duration.ofSeconds(5);

    /** Between those bounds, inserts take a third of the time: the more tables, or the slower ClickHouse, the rarer. */
    private static final int SENDING_FACTOR = 3;

    private long flowedAt = System.nanoTime();
    private Instant committed = Instant.MIN;

    /** Rows have come that the source committed at this moment. */
    public void onRows(Instant moment) {
        committed = moment;
        flowedAt = System.nanoTime();
    }

    /** {@code sendingTime} is how long it would take to insert all unfilled chunks. */
    public Duration current(Duration sendingTime) {
        if (System.nanoTime() - flowedAt >= REST_NANOS) {
            return SHORTEST;
        }
        return committed.isBefore(Instant.now().minus(FAR_BEHIND)) ? CATCHING_UP : flowing(sendingTime);
    }

    static Duration flowing(Duration sendingTime) {
        long wanted = SENDING_FACTOR * sendingTime.toNanos();
        return Duration.ofNanos(Math.max(SHORTEST.toNanos(), Math.min(wanted, LONGEST.toNanos())));
    }
}
