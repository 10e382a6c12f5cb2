package io.lockstep.model.concurrent;

import java.time.Duration;

/** Waits that double, from a tenth of a second up to five seconds. */
public final class Backoff {
    private static final long FIRST_MILLIS = 100;
    private static final long LONGEST_MILLIS = 5000;

    private long millis = FIRST_MILLIS;

    public Duration next() {
        Duration wait = Duration.ofMillis(millis);
        millis = Math.min(LONGEST_MILLIS, 2 * millis);
        return wait;
    }

    public void reset() {
        millis = FIRST_MILLIS;
    }
}
