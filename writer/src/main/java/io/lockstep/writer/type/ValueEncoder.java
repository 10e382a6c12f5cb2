package io.lockstep.writer.type;

/** Writes values of one source type as one ClickHouse type, in RowBinary. {@link ColumnEncoder} handles NULL. */
interface ValueEncoder {
    /** False, perhaps with some bytes written, if the column cannot hold the value exactly. */
    boolean write(Object value, RowBuffer out);

    /** Writes the closest value that the column holds, or nothing if no value is closer than another. */
    default void writeNearest(Object value, RowBuffer out) {}
}
