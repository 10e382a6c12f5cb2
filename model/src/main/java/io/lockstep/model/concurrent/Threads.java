package io.lockstep.model.concurrent;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Waiting in a way that an interrupt cancels, and threads that never keep the process alive. */
public final class Threads {
    private Threads() {}

    public static ThreadFactory named(String name) {
        return work -> {
            Thread thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static void sleep(Duration duration) {
        try {
            TimeUnit.NANOSECONDS.sleep(duration.toNanos());
        } catch (InterruptedException interrupted) {
            throw cancelled();
        }
    }

    /** Throws what the task threw. */
    public static <T extends @Nullable Object> T await(Future<T> task) {
        try {
            return task.get();
        } catch (InterruptedException interrupted) {
            throw cancelled();
        } catch (ExecutionException failed) {
            if (failed.getCause() instanceof RuntimeException cause) {
                throw cause;
            }
            throw new IllegalStateException(failed);
        }
    }

    /** Whether the task ends within this time, in whatever way. */
    public static boolean finishes(Future<?> task, Duration wait) {
        try {
            task.get(wait.toNanos(), TimeUnit.NANOSECONDS);
            return true;
        } catch (InterruptedException interrupted) {
            throw cancelled();
        } catch (ExecutionException | CancellationException | TimeoutException other) {
            return task.isDone();
        }
    }

    /** For a thread that was interrupted, and stays so. */
    public static CancellationException cancelled() {
        Thread.currentThread().interrupt();
        return new CancellationException();
    }
}
