package io.lockstep.engine;

import io.lockstep.model.Threads;
import java.time.Duration;

/** Holds all who share it to one rate of rows. */
public final class Throttle {
    private static final long SHORTEST_SLEEP_NANOS = 5_000_000;
    private static final int SECONDS_PER_RANGE = 5;

    private final long rowsPerSecond;
    private long free = System.nanoTime();

    /** Zero is unlimited. */
    public Throttle(long rowsPerSecond) {
        this.rowsPerSecond = rowsPerSecond;
    }

    public void pass() {
        if (rowsPerSecond > 0) {
            long wait = reserve();
            if (wait > SHORTEST_SLEEP_NANOS) {
                Threads.sleep(Duration.ofNanos(wait));
            }
        }
    }

    /** Shortens a range so that reading it at this rate is still a short transaction. */
    public long limit(long rows) {
        return rowsPerSecond == 0 ? rows : Math.min(rows, SECONDS_PER_RANGE * rowsPerSecond);
    }

    private synchronized long reserve() {
        long now = System.nanoTime();
        free += Math.max(0, now - SHORTEST_SLEEP_NANOS - free) + 1_000_000_000 / rowsPerSecond;
        return free - now;
    }
}
