package io.lockstep.writer.table;

import org.jspecify.annotations.Nullable;

/** The values of a row's bookkeeping columns. The ids matter only in a keyless table.
 *
 * @param committed when the source committed the row, in epoch microseconds; null if that is not known or not stored
 */
public record RowMetadata(
        long version,
        boolean deleted,
        RowId row,
        RowId retiredBy,
        Origin origin,
        @Nullable Long committed) {
    /** The highest foreign version that Lockstep continues from. It leaves room for centuries below 2^63. */
    public static final long HIGHEST_ADOPTABLE = 8_000_000_000_000_000_000L;
    /** The sink's versions are this plus a time in nanoseconds, and so above the daemon's and Altinity's. */
    public static final long FIRST_OF_SINK = 1L << 62;

    /** No tombstone of a keyless row is below this. Those of format 1 have exactly this version. */
    public static final long RETIRED = Long.MAX_VALUE;

    /** Where a row comes from, which decides whether a replay may skip it. */
    public enum Origin {
        /** From a read of the source. It is skipped only if the table has the very same. */
        READ,
        /** From a change in the stream to a row that has a key. Its version is in that change's slot. */
        CHANGE,
        /** From the stream too, but with an id that no other change writes under, except to delete it. */
        UNIQUE
    }

    private RowMetadata(long version, boolean deleted, RowId row, RowId retiredBy, Origin origin) {
        this(version, deleted, row, retiredBy, origin, null);
    }

    public RowMetadata committedAt(@Nullable Long micros) {
        return new RowMetadata(version, deleted, row, retiredBy, origin, micros);
    }

    public static RowMetadata live(long version) {
        return new RowMetadata(version, false, RowId.NONE, RowId.NONE, Origin.READ);
    }

    public static RowMetadata ofChange(long version, boolean deleted) {
        return new RowMetadata(version, deleted, RowId.NONE, RowId.NONE, Origin.CHANGE);
    }

    /** For an entry of the audit table. */
    public static RowMetadata unique(long version) {
        return live(version, RowId.NONE);
    }

    public static RowMetadata live(long version, RowId row) {
        return new RowMetadata(version, false, row, RowId.NONE, Origin.UNIQUE);
    }

    public static RowMetadata tombstone(long version) {
        return new RowMetadata(version, true, RowId.NONE, RowId.NONE, Origin.READ);
    }

    /** A keyless row's tombstone. Its id is never reused, so it adds 2^63 to outrank every replay of the insert. */
    public static RowMetadata retirement(long version, RowId row, RowId by) {
        return new RowMetadata(Long.MIN_VALUE | version, true, row, by, Origin.UNIQUE);
    }

    /** The version without the 2^63 of a {@link #retirement}. */
    public long plainVersion() {
        return version & Long.MAX_VALUE;
    }

    /** SQL for the same of a stored version. */
    public static String plainVersion(String stored) {
        return "bitAnd(" + stored + ", " + Long.MAX_VALUE + ")";
    }
}
