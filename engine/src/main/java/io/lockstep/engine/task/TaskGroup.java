package io.lockstep.engine.task;

import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Tasks on a shared pool that fail together and are cancelled together. */
public final class TaskGroup {
    private final Executor pool;
    private volatile boolean stopped;
    private int queued;
    private int running;
    private @Nullable RuntimeException failure;

    public TaskGroup(Executor pool) {
        this.pool = pool;
    }

    public synchronized void submit(Runnable task) {
        queued++;
        pool.execute(() -> run(task));
    }

    /** For a long task to call now and then. */
    public void checkCancelled() {
        if (stopped) {
            throw new CancellationException();
        }
    }

    /** Whether all tasks so far have succeeded. */
    public synchronized boolean done() {
        return !stopped && running + queued == 0;
    }

    /** Throws the first failure, once no task is running any more. */
    public synchronized void rethrow() {
        if (failure != null && running == 0) {
            RuntimeException first = failure;
            failure = null;
            throw first;
        }
    }

    public synchronized void await() {
        try {
            while (running > 0 || (queued > 0 && !stopped)) {
                wait();
            }
        } catch (InterruptedException interrupted) {
            throw Threads.cancelled();
        }
    }

    /** Returns once no task runs. An outage is thrown on, since a request that it cut may still be applied. */
    public synchronized void cancel() {
        stopped = true;
        await();
        if (failure instanceof Problem.Outage) {
            rethrow();
        }
    }

    private void run(Runnable task) {
        if (!begin()) {
            return;
        }
        RuntimeException thrown = null;
        try {
            task.run();
        } catch (RuntimeException failed) {
            thrown = failed;
        } catch (Error error) {
            thrown = new IllegalStateException(error);
        } finally {
            end(thrown);
        }
    }

    private synchronized boolean begin() {
        queued--;
        running += stopped ? 0 : 1;
        return !stopped;
    }

    private synchronized void end(@Nullable RuntimeException thrown) {
        if (thrown != null && (!stopped || thrown instanceof Problem.Outage)) {
            failure = thrown;
            stopped = true;
        }
        running--;
        notifyAll();
    }
}
