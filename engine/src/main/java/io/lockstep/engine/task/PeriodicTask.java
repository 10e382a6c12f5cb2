package io.lockstep.engine.task;

import java.time.Duration;

/** Spaces out a recurring chore, so that it takes only its share of the pipeline's time. */
public final class PeriodicTask {
    private final long leastNanos;
    private final int restFactor;
    private long due = System.nanoTime();

    /** Between two runs lies {@code least}, or {@code restFactor} times the last run's length if that is more. */
    public PeriodicTask(Duration least, int restFactor) {
        this.leastNanos = least.toNanos();
        this.restFactor = restFactor;
    }

    public void runIfDue(Runnable chore) {
        if (System.nanoTime() - due >= 0) {
            run(chore);
        }
    }

    public void run(Runnable chore) {
        long began = System.nanoTime();
        chore.run();
        long ended = System.nanoTime();
        due = ended + Math.max(leastNanos, restFactor * (ended - began));
    }
}
