package io.lockstep.engine.backfill;

import io.lockstep.model.concurrent.Threads;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Limits the rows per second that all its users together read from the source. */
public final class Throttle {
    private static final long SHORTEST_SLEEP_NANOS = 5_000_000;
    private static final long LONGEST_SLEEP_NANOS = 50_000_000;
    private static final int RANGES_PER_SECOND = 2;

    private final long rowsPerSecond;
    private long free = System.nanoTime();

    /** Zero is unlimited. */
    public Throttle(long rowsPerSecond) {
        this.rowsPerSecond = rowsPerSecond;
    }

    /**
     * Runs a read at full speed and waits for its rows afterwards, since the application's DDL waits for an open read.
     *
     * @param whole whether it reads a table with no key. That cannot be split, and so waits row by row.
     * @param check throws to end the read or the wait
     * @param read is given what to run for each row
     */
    public static void run(List<Throttle> throttles, boolean whole, Runnable check, Consumer<Runnable> read) {
        List<Throttle> limited = throttles.stream()
                .filter(throttle -> throttle.rowsPerSecond > 0)
                .toList();
        if (limited.isEmpty()) {
            read.accept(check);
        } else if (whole) {
            read.accept(() -> pass(limited, 1, System.nanoTime(), check));
        } else {
            long begunAt = System.nanoTime();
            long[] rows = {0};
            read.accept(() -> {
                check.run();
                rows[0]++;
            });
            pass(limited, rows[0], begunAt, check);
        }
    }

    /** Shortens a range, so that the source sees an even rate and no bursts. */
    public long limit(long rows) {
        return rowsPerSecond == 0 ? rows : Math.min(rows, Math.max(1, rowsPerSecond / RANGES_PER_SECOND));
    }

    private static void pass(List<Throttle> throttles, long rows, long begunAt, Runnable check) {
        check.run();
        long wait = 0;
        for (Throttle throttle : throttles) {
            wait = Math.max(wait, throttle.reserve(rows, begunAt));
        }
        long due = begunAt + wait;
        for (long left = due - System.nanoTime(); left > SHORTEST_SLEEP_NANOS; left = due - System.nanoTime()) {
            Threads.sleep(Duration.ofNanos(Math.min(left, LONGEST_SLEEP_NANOS)));
            check.run();
        }
    }

    /** Returns how long after {@code begunAt} these rows are due. */
    private synchronized long reserve(long rows, long begunAt) {
        free += Math.max(0, begunAt - SHORTEST_SLEEP_NANOS - free) + (long) (rows * 1e9 / rowsPerSecond);
        return free - begunAt;
    }
}
