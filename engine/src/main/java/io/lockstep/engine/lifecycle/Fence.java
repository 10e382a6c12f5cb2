package io.lockstep.engine.lifecycle;

import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.Lease;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Fencing: keeps confirming the leader's lock, and lets a request out only if that succeeded within the last second. */
public final class Fence implements AutoCloseable {
    private static final long VALID_NANOS = Duration.ofSeconds(1).toNanos();
    private static final Duration INTERVAL = Duration.ofMillis(300);

    private final Thread keeper;
    private final Lease lease;
    private long confirmedAt;
    private @Nullable RuntimeException lost;

    /** @param askedAt {@link System#nanoTime} from before the lock was taken */
    Fence(Lease lease, long askedAt) {
        this.lease = lease;
        this.confirmedAt = askedAt;
        this.keeper = Threads.named("lease").newThread(this::keep);
        keeper.start();
    }

    /** Waits for a fresh confirmation. Once the lock is lost it cancels, because an outage would be retried. */
    synchronized void pass() {
        try {
            while (lost == null && System.nanoTime() - confirmedAt > VALID_NANOS) {
                wait();
            }
        } catch (InterruptedException interrupted) {
            throw Threads.cancelled();
        }
        if (lost != null) {
            throw new CancellationException();
        }
    }

    /** Throws the reason if the lock is lost. */
    public synchronized void check() {
        if (lost != null) {
            throw lost;
        }
    }

    /** The loss of the lock cancels whatever is under way, and is the failure to report. */
    public synchronized RuntimeException reasonFor(CancellationException cancelled) {
        return lost == null ? cancelled : lost;
    }

    /** Nothing passes from now on. */
    public void shut() {
        lose(new CancellationException());
    }

    @Override
    public void close() {
        shut();
        keeper.interrupt();
        lease.close();
    }

    private void keep() {
        try {
            while (true) {
                long askedAt = System.nanoTime();
                lease.confirm();
                confirmed(askedAt);
                Threads.sleep(INTERVAL);
            }
        } catch (RuntimeException failure) {
            lose(failure);
        }
    }

    private synchronized void confirmed(long askedAt) {
        confirmedAt = askedAt;
        notifyAll();
    }

    synchronized void lose(RuntimeException reason) {
        if (lost == null) {
            lost = reason;
        }
        notifyAll();
    }
}
