package io.lockstep.engine.lifecycle;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.store.LeaseTable;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.RestartDetector;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Makes this process the pipeline's leader if it can: takes the source's lock, then the lease, then the saved state. */
public final class LeaderElection {
    /** Twice as long as a deposed leader may still believe in its lock. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private final String holder = UUID.randomUUID().toString();
    /** The epoch of this process's last leadership, whose fence is known to be shut. */
    private long ownEpoch = -1;

    /** Leads for the length of a command that needs the pipeline to be stopped. */
    static <T> T whileStopped(Settings settings, Source source, Function<Leadership, T> work) {
        try (Leadership leader = leadStopped(settings, source::tryLock, (clickHouse, store) -> {})) {
            T result = work.apply(leader);
            leader.resign();
            return result;
        }
    }

    /** Throws a refusal unless the pipeline is stopped. */
    static Leadership leadStopped(
            Settings settings, Supplier<Optional<Lease>> locks, BiConsumer<ClickHouse, OffsetStore> admission) {
        return new LeaderElection()
                .tryLead(settings, locks, admission)
                .orElseThrow(() -> new Problem.Refusal("The pipeline '" + settings.name()
                        + "' is running, or was until a moment ago. Stop it and its standbys first."));
    }

    /**
     * Empty while another process leads the pipeline.
     *
     * @param admission is shown the state before anything is written, and throws to keep away from it
     */
    public Optional<Leadership> tryLead(
            Settings settings, Source source, BiConsumer<ClickHouse, OffsetStore> admission) {
        return tryLead(settings, source::tryLock, admission);
    }

    private Optional<Leadership> tryLead(
            Settings settings, Supplier<Optional<Lease>> locks, BiConsumer<ClickHouse, OffsetStore> admission) {
        long askedAt = System.nanoTime();
        Lease lock = locks.get().orElse(null);
        if (lock == null) {
            return Optional.empty();
        }
        long lockedAt = System.nanoTime();
        Deque<Runnable> undo = new ArrayDeque<>(List.of(lock::close));
        try {
            ClickHouse unfenced = new ClickHouse(settings.clickHouse());
            undo.push(unfenced::close);
            admission.accept(unfenced, new OffsetStore(unfenced, settings));
            LeaseTable lease = new LeaseTable(unfenced, settings, holder, lock.server());
            long leasedAt = System.nanoTime();
            if (!lease.tryTake()) {
                return Optional.empty();
            }
            Fence fence = new Fence(new JointLease(lock, lease, leasedAt), askedAt);
            undo.removeLast();
            undo.push(fence::close);
            ClickHouse clickHouse = new ClickHouse(
                    settings.clickHouse(), "lockstep-" + settings.name(), gate(fence, new RestartDetector(unfenced)));
            undo.push(clickHouse::close);
            OffsetStore store = claim(settings, clickHouse, lockedAt, admission);
            undo.clear();
            return Optional.of(new Leadership(fence, clickHouse, store, lease, unfenced));
        } finally {
            undo.forEach(Runnable::run);
        }
    }

    private OffsetStore claim(
            Settings settings, ClickHouse clickHouse, long lockedAt, BiConsumer<ClickHouse, OffsetStore> admission) {
        OffsetStore store = new OffsetStore(clickHouse, settings);
        if (store.running()) {
            if (store.epoch() != ownEpoch) {
                Threads.sleep(GRACE.minusNanos(System.nanoTime() - lockedAt));
            }
            clickHouse.endEarlierQueries();
            clickHouse.expectLateInserts();
            store = new OffsetStore(clickHouse, settings);
        }
        admission.accept(clickHouse, store);
        store.claim();
        ownEpoch = store.epoch();
        return store;
    }

    /** Nothing is written to a ClickHouse that may have been restored, until its state has been read again. */
    private static Runnable gate(Fence fence, RestartDetector restarts) {
        return () -> {
            fence.pass();
            restarts.change()
                    .ifPresent(what ->
                            fence.lose(new Problem.Outage(what + " Going on from the state that it has.", null)));
            fence.pass();
        };
    }
}
