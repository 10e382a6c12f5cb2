package io.lockstep.connect.sink.state;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * Lets one task at a time change tables. A task saves its claim and then reads the others, so of two that claim at once,
 * at least one sees the other and steps back. A claim that is not renewed lapses by ClickHouse's clock.
 */
public final class DdlLock implements AutoCloseable {
    private static final int LAPSE_SECONDS = 15;
    private static final Duration TRUSTED = Duration.ofSeconds(10);
    private static final Duration RENEWAL = Duration.ofSeconds(2);
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final SinkState state;
    private final String owner = UUID.randomUUID().toString();
    private final ScheduledExecutorService renewals =
            Executors.newSingleThreadScheduledExecutor(Threads.named("sink-lock"));
    private volatile long renewedAt;
    private long revision;

    /** Returns with the lock. Throws an outage if another task keeps it for long. */
    @SuppressWarnings("FutureReturnValueIgnored") // A renewal that fails ends them all, and the fence notices.
    public DdlLock(SinkState state) {
        this.state = state;
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!claim()) {
            if (System.nanoTime() - deadline > 0) {
                throw new Problem.Outage("Another task is changing a table, and this one waits for it.", null);
            }
            Threads.sleep(Duration.ofMillis(ThreadLocalRandom.current().nextLong(20, 200)));
        }
        renewals.scheduleWithFixedDelay(this::renew, RENEWAL.toMillis(), RENEWAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Throws an outage unless the claim is sure to last for some seconds more. */
    public void fence() {
        if (System.nanoTime() - renewedAt > TRUSTED.toNanos()) {
            throw new Problem.Outage(
                    "This task has stalled while it changed a table, and may have lost its turn.", null);
        }
    }

    private boolean claim() {
        if (othersClaim()) {
            return false;
        }
        renewedAt = System.nanoTime();
        save(true);
        if (othersClaim()) {
            save(false);
            return false;
        }
        return true;
    }

    private boolean othersClaim() {
        String recent = "saved > now() - " + LAPSE_SECONDS + " AND key != " + literal(owner);
        return state.load(SinkState.Kind.LOCK, recent, Boolean.class).contains(true);
    }

    private synchronized void renew() {
        long began = System.nanoTime();
        if (!renewals.isShutdown()) {
            fence();
            save(true);
            fence();
            renewedAt = began;
        }
    }

    private synchronized void save(boolean held) {
        state.save(SinkState.Kind.LOCK, List.of(new SinkState.Item(owner, 0, ++revision, held)));
    }

    @Override
    public void close() {
        renewals.shutdown();
        save(false);
    }
}
