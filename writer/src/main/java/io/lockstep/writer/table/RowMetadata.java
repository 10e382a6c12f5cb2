package io.lockstep.writer.table;

/** The bookkeeping that goes with a row. The ids matter only in a keyless table. */
public record RowMetadata(long version, boolean deleted, RowId row, RowId retiredBy) {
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

    /** A row id is never used again, so its tombstone adds 2^63 to its version and outranks every replay of its insert. */
    public static RowMetadata retirement(long version, RowId row, RowId by) {
        return new RowMetadata(Long.MIN_VALUE | version, true, row, by);
    }

    /** The version that the sequencer gave, from an expression for a stored one. */
    public static String drawn(String stored) {
        return "bitAnd(" + stored + ", " + Long.MAX_VALUE + ")";
    }
}
