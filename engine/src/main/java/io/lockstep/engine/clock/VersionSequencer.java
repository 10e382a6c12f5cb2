package io.lockstep.engine.clock;

import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Hands out row versions that only rise, across restarts and whatever the clock does. One thread calls it.
 *
 * <p>A version also tells where the stream stood. The stream's row changes are numbered, and each owns four slots: for
 * its tombstone, for its new row, and two for whatever is drawn before the next change. A version equals its slot,
 * modulo {@link #PERIOD}. So a replay knows which change a stored row came from.
 */
public final class VersionSequencer {
    /** A minute's worth of versions, so that the ceiling is saved about that often. */
    public static final long HEADROOM = 60_000_000_000L;

    private static final long SLOTS = 4;
    /** A prime number of changes, so that no round number of them leads back to the same slot. */
    public static final long PERIOD = SLOTS * 1_000_003;

    private static final long PER_MILLISECOND = 1_000_000;

    private final LongSupplier clockMillis;
    private final LongConsumer saveCeiling;
    private long previous;
    private long ceiling;
    private long change;

    /** @param floor the ceiling that was saved last */
    public VersionSequencer(long floor, LongSupplier clockMillis, LongConsumer saveCeiling) {
        this.clockMillis = clockMillis;
        this.saveCeiling = saveCeiling;
        this.previous = floor;
        this.ceiling = floor;
    }

    /** For a row that is not the stream's own. It takes the slot after the last one. */
    public long next() {
        return inSlot(previous + 1);
    }

    /** The changes that the stream has just delivered follow so many others. */
    public void countFrom(long changes) {
        change = changes;
    }

    /** How many changes the stream has delivered, up to and including the current one. */
    public long change() {
        return change;
    }

    /** Moves on to the next of those changes. */
    public void nextChange() {
        change++;
    }

    /** For the current change's tombstone, or for its new row. */
    public long ofChange(boolean deleted) {
        return inSlot(SLOTS * change + (deleted ? 0 : 1));
    }

    /** The slot of a version that was drawn at this change or less than a period before it. Else a later slot. */
    public static long slot(long version, long latestChange) {
        long latest = SLOTS * latestChange + SLOTS - 1;
        return latest - Math.floorMod(latest - version, PERIOD);
    }

    /** Whether two versions are in the same slot, or whole periods apart. */
    public static boolean sameSlot(long one, long other) {
        return (one - other) % PERIOD == 0;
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

    private long inSlot(long slot) {
        long least = Math.max(previous + 1, at(clockMillis.getAsLong()));
        raiseAbove(least + Math.floorMod(slot - least, PERIOD));
        return previous;
    }
}
