package io.lockstep.source.common;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Breaks off a long read when DDL waits for its lock, since every other statement on that table queues behind the DDL. */
public final class DdlLockWatch {
    private static final long INTERVAL_MILLIS = 250;

    private final ScheduledThreadPoolExecutor scheduler =
            new ScheduledThreadPoolExecutor(4, Threads.named("lock-watch"));

    DdlLockWatch() {
        scheduler.setRemoveOnCancelPolicy(true);
        scheduler.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    /** Watches one read until the result is closed, and runs {@code abort} if another session waits for the table. */
    WatchedRead watch(TableId table, BooleanSupplier contended, Runnable abort) {
        return new WatchedRead(table, contended, abort);
    }

    void close() {
        scheduler.shutdownNow();
    }

    /** One read that may be broken off. */
    public final class WatchedRead implements AutoCloseable {
        private final TableId table;
        private final Future<?> checks;
        private boolean finished;
        private boolean aborted;

        private WatchedRead(TableId table, BooleanSupplier contended, Runnable abort) {
            this.table = table;
            this.checks = scheduler.scheduleWithFixedDelay(
                    () -> check(contended, abort), INTERVAL_MILLIS, INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
        }

        /** Stops watching. Throws if the read was broken off, whatever error the read itself got. */
        @Override
        public synchronized void close() {
            release();
            if (aborted) {
                throw new Problem.SchemaChanged(
                        "The read of " + table + " gave way to a statement that waited for its lock.", null);
            }
        }

        /** Stops watching, and never throws. */
        public synchronized void release() {
            finished = true;
            checks.cancel(false);
        }

        private void check(BooleanSupplier contended, Runnable abort) {
            try {
                if (contended.getAsBoolean() && claimAbort()) {
                    abort.run();
                }
            } catch (Problem unreachable) {
                // The read will notice by itself.
            }
        }

        /** True at most once, and never after the read has finished: its session may be in other use by then. */
        private synchronized boolean claimAbort() {
            boolean claimed = !finished && !aborted;
            aborted |= claimed;
            return claimed;
        }
    }
}
