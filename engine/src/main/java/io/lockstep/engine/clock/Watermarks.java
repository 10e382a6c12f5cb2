package io.lockstep.engine.clock;

import java.time.Duration;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongConsumer;

/**
 * The pipeline's sense of "now" on the source. A mark that is asked for after some event comes through the feed after
 * it, so the engine never compares positions.
 */
public final class Watermarks {
    /** The first mark of a run: it follows whatever an earlier run did. */
    public static final long FIRST = 1;

    private static final long ROUTINE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long URGENT_NANOS = Duration.ofMillis(20).toNanos();

    private final LongConsumer ask;
    private final NavigableMap<Long, Instant> unanswered = new TreeMap<>();
    private long askedAt = System.nanoTime() - ROUTINE_NANOS;
    private long asked;
    private long awaited = FIRST;
    private long delivered;
    private long saved;

    public Watermarks(LongConsumer ask) {
        this.ask = ask;
    }

    /** A mark that follows this moment. */
    public long next() {
        return asked + 1;
    }

    /** The same, for one who waits: it is asked for and saved without delay. */
    public long soon() {
        awaited = next();
        return awaited;
    }

    public void askIfDue() {
        long now = System.nanoTime();
        if (now - askedAt >= (awaited > asked ? URGENT_NANOS : ROUTINE_NANOS)) {
            askedAt = now;
            unanswered.put(++asked, Instant.now());
            ask.accept(asked);
        }
    }

    /** Gives the moment up to which the feed has now delivered everything. */
    public Optional<Instant> deliver(long token) {
        delivered = Math.max(delivered, token);
        Optional<Instant> moment = Optional.ofNullable(unanswered.get(token));
        unanswered.headMap(token, true).clear();
        return moment;
    }

    public long delivered() {
        return delivered;
    }

    /** The highest mark that the saved position has passed. */
    public long saved() {
        return saved;
    }

    public void saved(long token) {
        saved = token;
    }

    public boolean awaited() {
        return awaited > saved;
    }
}
