package io.lockstep.writer.type;

/** Writes one column's values as RowBinary. */
interface ValueEncoder {
    /** False, perhaps with some bytes written, if the column cannot hold the value exactly. */
    boolean write(Object value, RowBuffer out);

    /** Writes the closest value that the column holds. */
    default void writeNearest(Object value, RowBuffer out) {
        writeZero(out);
    }

    void writeZero(RowBuffer out);
}
