package io.lockstep.model;

/**
 * The type of a source column, the same for every source. Each type names the class of its values in a {@link Row};
 * besides those, a value may be null or a {@link Verbatim}. The names of these records and their components are stored.
 *
 * <p>A source type that fits none of them needs a new one: see "Adding a column type" in docs/architecture.md.
 */
public sealed interface ColumnType {
    /** {@code Long}. Bits are 8, 16, 32 or 64; an unsigned 64-bit value keeps its bits. */
    record Int(int bits, boolean signed) implements ColumnType {}

    /** {@code Boolean}. */
    record Bool() implements ColumnType {}

    /** {@code Float} for 32 bits, {@code Double} for 64. */
    record Real(int bits) implements ColumnType {}

    /** {@code BigDecimal} of exactly this scale, where {@code 0 <= scale <= precision <= 76}. */
    record Decimal(int precision, int scale) implements ColumnType {}

    /** UTF-8 in a {@code byte[]}. Also JSON, times of day, and every type that has only a text form. */
    record Text() implements ColumnType {}

    /** UTF-8 in a {@code byte[]}, out of few distinct values: an enum's label. */
    record Label() implements ColumnType {}

    /** {@code byte[]}. */
    record Bytes() implements ColumnType {}

    /** {@code Long} days since 1970, in years 1 to 9999; if {@code endless}, also an {@link Infinity}. */
    record Date(boolean endless) implements ColumnType {}

    /**
     * {@code Long} microseconds since 1970, in years 1 to 9999, or an {@link Infinity}. Unless it is an
     * {@code instant}, its digits are counted as if they were UTC.
     */
    record Timestamp(int precision, boolean instant) implements ColumnType {}

    /** {@code UUID}. */
    record Uuid() implements ColumnType {}

    /** A {@code List} of the element's values, which may be null. A null array is the empty list. */
    record Array(ColumnType element) implements ColumnType {}
}
