package io.lockstep.engine.task;

import java.time.Duration;

/** A recurring task of the pipeline's thread, spaced out so that it takes only its share of that thread's time. */
public final class PeriodicTask {
    private final long intervalNanos;
    private final int restFactor;
    private final Runnable task;
    private long due = System.nanoTime();

    /** Between two runs lies {@code interval}, or {@code restFactor} times the last run's length if that is more. */
    public PeriodicTask(Duration interval, int restFactor, Runnable task) {
        this.intervalNanos = interval.toNanos();
        this.restFactor = restFactor;
        this.task = task;
    }

    public void runIfDue() {
        if (System.nanoTime() - due >= 0) {
            run();
        }
    }

    public void run() {
        long began = System.nanoTime();
        task.run();
        long ended = System.nanoTime();
        due = ended + Math.max(intervalNanos, restFactor * (ended - began));
    }

    public void postpone() {
        due = System.nanoTime() + intervalNanos;
    }
}
