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
public final class DdlLockWatch implements AutoCloseable {
    private static final long INTERVAL_MILLIS = 250;

    private final ScheduledThreadPoolExecutor clock = new ScheduledThreadPoolExecutor(4, Threads.named("lock-watch"));

    public DdlLockWatch() {
        clock.setRemoveOnCancelPolicy(true);
        clock.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    /**
     * Watches one read until the result is closed.
     *
     * @param contended whether another session waits for the table
     * @param abort ends the read's session on the server
     */
    public WatchedRead watch(TableId table, BooleanSupplier contended, Runnable abort) {
        return new WatchedRead(table, contended, abort);
    }

    @Override
    public void close() {
        clock.shutdownNow();
    }

    /** One read's lock. */
    public final class WatchedRead implements AutoCloseable {
        private final TableId table;
        private final BooleanSupplier contended;
        private final Runnable abort;
        private final Future<?> checks;
        private boolean ended;
        private volatile boolean gaveWay;

        private WatchedRead(TableId table, BooleanSupplier contended, Runnable abort) {
            this.table = table;
            this.contended = contended;
            this.abort = abort;
            this.checks =
                    clock.scheduleWithFixedDelay(this::check, INTERVAL_MILLIS, INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
        }

        /** From here on the session is left alone. Throws if it was ended, whatever the read made of that. */
        @Override
        public void close() {
            release();
            if (gaveWay) {
                throw new Problem.SchemaChanged(
                        "The read of " + table + " gave way to a statement that waited for its lock.", null);
            }
        }

        /** The same, without throwing. */
        public synchronized void release() {
            ended = true;
            checks.cancel(false);
        }

        private void check() {
            try {
                if (contended.getAsBoolean() && giveWay()) {
                    abort.run();
                }
            } catch (Problem unreachable) {
                // The read will notice by itself.
            }
        }

        private synchronized boolean giveWay() {
            gaveWay |= !ended;
            boolean first = !ended;
            ended = true;
            return first;
        }
    }
}
