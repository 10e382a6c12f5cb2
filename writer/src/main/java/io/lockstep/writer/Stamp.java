package io.lockstep.writer;

/** The bookkeeping that goes with a row. The ids matter only in a keyless table. */
public record Stamp(long version, boolean deleted, RowId row, RowId retiredBy) {
    static final long RETIRED = Long.MAX_VALUE;

    public static Stamp live(long version) {
        return live(version, RowId.NONE);
    }

    public static Stamp live(long version, RowId row) {
        return new Stamp(version, false, row, RowId.NONE);
    }

    public static Stamp tombstone(long version) {
        return new Stamp(version, true, RowId.NONE, RowId.NONE);
    }

    /** A row id is never used again, so its tombstone outranks every replay of its insert. */
    public static Stamp retirement(RowId row, RowId by) {
        return new Stamp(RETIRED, true, row, by);
    }
}
