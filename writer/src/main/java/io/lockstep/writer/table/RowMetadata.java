package io.lockstep.writer.table;

/** The values of a row's bookkeeping columns. The ids matter only in a keyless table. */
public record RowMetadata(long version, boolean deleted, RowId row, RowId retiredBy) {
    /** The highest foreign version that Lockstep continues from. It leaves room for centuries below 2^63. */
    public static final long HIGHEST_ADOPTABLE = 8_000_000_000_000_000_000L;
    /** No tombstone of a keyless row is below this. Those of format 1 have exactly this version. */
    public static final long RETIRED = Long.MAX_VALUE;

    public static RowMetadata live(long version) {
        return live(version, RowId.NONE);
    }

    public static RowMetadata live(long version, RowId row) {
        return new RowMetadata(version, false, row, RowId.NONE);
    }

    public static RowMetadata tombstone(long version) {
        return new RowMetadata(version, true, RowId.NONE, RowId.NONE);
    }

    /** A keyless row's tombstone. Its id is never reused, so it adds 2^63 to outrank every replay of the insert. */
    public static RowMetadata retirement(long version, RowId row, RowId by) {
        return new RowMetadata(Long.MIN_VALUE | version, true, row, by);
    }

    /** SQL for a stored version without the 2^63 of a {@link #retirement}. */
    public static String plainVersion(String stored) {
        return "bitAnd(" + stored + ", " + Long.MAX_VALUE + ")";
    }
}
