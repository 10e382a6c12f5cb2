package io.lockstep.model.concurrent;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * Ends waits on a silent connection. A socket's timeout cannot tell that from a long query, so a wait that has heard
 * nothing asks the server, over another connection, whether it is still working.
 */
public final class Watchdog implements AutoCloseable {
    public static final Duration INTERVAL = Duration.ofSeconds(8);
    private static final int PROBING_THREADS = 8;

    /** A single denial may be about a query that has ended just now. */
    private static final int MAX_DENIALS = 2;

    private final ScheduledThreadPoolExecutor clock =
            new ScheduledThreadPoolExecutor(PROBING_THREADS, Threads.named("watchdog"));
    private final Duration interval;

    public Watchdog(Duration interval) {
        this.interval = interval;
        clock.setRemoveOnCancelPolicy(true);
    }

    /**
     * Watches one request until the result is closed.
     *
     * @param working whether the server is computing the answer, rather than idle or waiting for this client. It must
     *     end within seconds, and counts as false if it throws.
     * @param abort makes the waiting thread fail
     */
    public Wait watch(BooleanSupplier working, Runnable abort) {
        return new Wait(working, abort);
    }

    /** Waits that begin from now on are not watched. */
    @Override
    public void close() {
        clock.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        clock.shutdownNow();
    }

    /** One thread's wait for a server. */
    public final class Wait implements AutoCloseable {
        private final BooleanSupplier working;
        private final Runnable abort;

        /** Odd while the thread is busy with something else. */
        private final AtomicLong turns = new AtomicLong();

        private final Future<?> checks;
        private long seen;
        private int denials;

        private Wait(BooleanSupplier working, Runnable abort) {
            this.working = working;
            this.abort = abort;
            this.checks = clock.scheduleWithFixedDelay(
                    this::check, interval.toNanos(), interval.toNanos(), TimeUnit.NANOSECONDS);
        }

        /** The server has been heard, and the time until {@link #resume} is not its own. Cheap enough for each row. */
        public void suspend() {
            turns.setOpaque(turns.getPlain() | 1);
        }

        public void resume() {
            turns.setOpaque((turns.getPlain() | 1) + 1);
        }

        @Override
        public void close() {
            suspend();
            checks.cancel(false);
        }

        private void check() {
            long now = turns.get();
            boolean denied = now == seen && now % 2 == 0 && !isWorking() && turns.get() == now;
            seen = now;
            denials = denied ? denials + 1 : 0;
            if (denials == MAX_DENIALS) {
                abort.run();
            }
        }

        private boolean isWorking() {
            try {
                return working.getAsBoolean();
            } catch (RuntimeException unreachable) {
                return false;
            }
        }
    }
}
