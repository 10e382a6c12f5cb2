package io.lockstep.engine.clock;

import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** Hands out row versions that only rise, across restarts and whatever the clock does. One thread calls it. */
public final class VersionSequencer {
    /** A minute's worth of versions, so that the ceiling is saved about that often. */
    public static final long HEADROOM = 60_000_000_000L;

    private static final long PER_MILLISECOND = 1_000_000;

    private final LongSupplier clockMillis;
    private final LongConsumer saveCeiling;
    private long previous;
    private long ceiling;

    /** @param floor the ceiling that was saved last */
    public VersionSequencer(long floor, LongSupplier clockMillis, LongConsumer saveCeiling) {
        this.clockMillis = clockMillis;
        this.saveCeiling = saveCeiling;
        this.previous = floor;
        this.ceiling = floor;
    }

    public long next() {
        raiseAbove(Math.max(previous + 1, at(clockMillis.getAsLong())));
        return previous;
    }

    /** The least version that is given at this time. */
    public static long at(long epochMillis) {
        return epochMillis * PER_MILLISECOND;
    }

    /** No version that was given so far exceeds this one. */
    public long last() {
        return previous;
    }

    /** Every later version exceeds this one, also after a crash. */
    public void raiseAbove(long version) {
        if (version > ceiling) {
            saveCeiling.accept(version + HEADROOM);
            ceiling = version + HEADROOM;
        }
        previous = Math.max(previous, version);
    }
}
