package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.model.Threads;
import io.lockstep.model.source.Source;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.ClickHouse;
import java.time.Duration;
import java.util.Optional;

/** A spell as the pipeline's only writer: the source's lock, and the state claimed under it. */
record Tenure(Fence fence, ClickHouse clickHouse, OffsetStore store) implements AutoCloseable {
    /** Twice as long as a deposed owner may still believe in its lock. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    /**
     * Empty while another process holds the lock.
     *
     * @param ownEpoch that of this process's last tenure, whose fence is known to be shut
     */
    static Optional<Tenure> take(Settings settings, Source source, long ownEpoch) {
        long askedAt = System.nanoTime();
        return source.tryLock().map(lease -> begin(settings, new Fence(lease, askedAt), ownEpoch));
    }

    private static Tenure begin(Settings settings, Fence fence, long ownEpoch) {
        long lockedAt = System.nanoTime();
        ClickHouse clickHouse = null;
        try {
            clickHouse = new ClickHouse(settings.clickHouse(), "lockstep-" + settings.name(), fence::pass);
            OffsetStore store = new OffsetStore(clickHouse, settings);
            if (store.running()) {
                if (store.epoch() != ownEpoch) {
                    Threads.sleep(GRACE.minusNanos(System.nanoTime() - lockedAt));
                }
                clickHouse.endEarlierQueries();
                store = new OffsetStore(clickHouse, settings);
            }
            store.claim();
            return new Tenure(fence, clickHouse, store);
        } catch (RuntimeException failure) {
            fence.close();
            if (clickHouse != null) {
                clickHouse.close();
            }
            throw failure;
        }
    }

    /** Tells the next owner that nothing of this one is under way. */
    void resign() {
        store.batch().stopped().save();
    }

    @Override
    public void close() {
        fence.close();
        clickHouse.close();
    }
}
