package io.lockstep.engine.lifecycle;

import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.Lease;
import io.lockstep.store.LeaseTable;
import io.lockstep.writer.client.StatementRejected;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * The source's lock, which hands over quickly, together with a lease in ClickHouse, which also holds where two processes
 * reach different servers or a pooler.
 */
final class JointLease implements Lease {
    private static final long RENEWAL_NANOS = Duration.ofSeconds(3).toNanos();
    /** Allows for the fence's second of trust, and two more before a successor writes. */
    private static final long VALID_NANOS = LeaseTable.EXPIRY.minusSeconds(3).toNanos();

    private final Lease lock;
    private final LeaseTable table;
    private final ExecutorService renewer = Executors.newSingleThreadExecutor(Threads.named("lease"));
    private Future<?> renewal = CompletableFuture.completedFuture(null);
    private volatile long renewedAt;
    private volatile String trouble = "ClickHouse did not answer in time.";

    /** @param takenAt {@link System#nanoTime} from before the lease was taken */
    JointLease(Lease lock, LeaseTable table, long takenAt) {
        this.lock = lock;
        this.table = table;
        this.renewedAt = takenAt;
    }

    @Override
    public String server() {
        return lock.server();
    }

    @Override
    public void confirm() {
        lock.confirm();
        long age = System.nanoTime() - renewedAt;
        if (age > VALID_NANOS) {
            throw new Problem.Outage("The pipeline's lease in ClickHouse has run out. " + trouble, null);
        }
        if (age > RENEWAL_NANOS && renewal.isDone()) {
            renewal = renewer.submit(this::renew);
        }
    }

    @Override
    public void close() {
        renewer.shutdownNow();
        lock.close();
    }

    private void renew() {
        long askedAt = System.nanoTime();
        try {
            table.renew();
            // After a lapse another leader may have come and gone.
            if (System.nanoTime() - renewedAt <= VALID_NANOS) {
                renewedAt = askedAt;
            }
        } catch (Problem | StatementRejected failure) {
            trouble = String.valueOf(failure.getMessage());
        }
    }
}
