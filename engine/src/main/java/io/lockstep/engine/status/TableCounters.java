package io.lockstep.engine.status;

import java.time.Instant;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Keeps one table's {@link Status.Activity}. Safe from any thread. */
final class TableCounters {
    private final LongAdder written = new LongAdder();
    private final LongAdder errors = new LongAdder();
    private volatile @Nullable Instant changedAt;
    private volatile @Nullable Long stored;

    void streamed(long rows) {
        written.add(rows);
        changedAt = Instant.now();
    }

    void copied(long rows) {
        written.add(rows);
    }

    void failed() {
        errors.increment();
    }

    void stored(long rows) {
        stored = rows;
    }

    Status.Activity activity() {
        return new Status.Activity(written.sum(), errors.sum(), changedAt, stored);
    }
}
