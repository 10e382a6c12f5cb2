package io.lockstep.model;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Values in column order, of the classes that {@link ColumnType} names. Rows are equal when their values are. */
public final class Row {
    /** Stands for a value that an update left as it was. Only {@link Change.RequestRefetch} has such rows. */
    public static final Object UNCHANGED = new Object();

    private final @Nullable Object[] values;

    /** Takes the array over without copying it: the caller must not change it afterwards. */
    public Row(@Nullable Object... values) {
        this.values = values;
    }

    public int size() {
        return values.length;
    }

    public @Nullable Object get(int index) {
        return values[index];
    }

    public Row project(int[] indexes) {
        @Nullable Object[] picked = new Object[indexes.length];
        for (int i = 0; i < indexes.length; i++) {
            picked[i] = values[indexes[i]];
        }
        return new Row(picked);
    }

    /** Undoes {@link #project}: these values at those indexes of a row this wide, and null elsewhere. */
    public Row widen(int[] indexes, int width) {
        @Nullable Object[] spread = new Object[width];
        for (int i = 0; i < indexes.length; i++) {
            spread[indexes[i]] = values[i];
        }
        return new Row(spread);
    }

    /** Whether both rows hold the same values at these indexes. */
    public boolean agrees(Row other, int[] indexes) {
        for (int index : indexes) {
            if (!same(values[index], other.values[index])) {
                return false;
            }
        }
        return true;
    }

    public boolean hasNull() {
        return Arrays.asList(values).contains(null);
    }

    /** About how many bytes of heap this row takes. */
    public long weight() {
        long bytes = 32;
        for (Object value : values) {
            bytes += weight(value);
        }
        return bytes;
    }

    private static long weight(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return 24L + bytes.length;
        }
        if (value instanceof Verbatim verbatim) {
            return 64L + verbatim.text().length() + weight(verbatim.nearest());
        }
        // Asking for an interface is slow, and most values are numbers.
        return !(value instanceof Number) && value instanceof List<?> list
                ? 48 + list.stream().mapToLong(Row::weight).sum()
                : 32;
    }

    /** Whether two values are the same, looking into bytes and arrays. */
    public static boolean same(@Nullable Object a, @Nullable Object b) {
        if (a instanceof Long number) {
            return number.equals(b);
        }
        if (a instanceof byte[] left && b instanceof byte[] right) {
            return Arrays.equals(left, right);
        }
        if (a instanceof List<?> left && b instanceof List<?> right) {
            return new Row(left.toArray()).equals(new Row(right.toArray()));
        }
        return Objects.equals(a, b);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof Row row) || row.values.length != values.length) {
            return false;
        }
        for (int i = 0; i < values.length; i++) {
            if (!same(values[i], row.values[i])) {
                return false;
            }
        }
        return true;
    }

    @Override
    public int hashCode() {
        int hash = 1;
        for (Object value : values) {
            Object part = value instanceof List<?> list ? new Row(list.toArray()) : value;
            hash = 31 * hash + (part instanceof byte[] bytes ? Arrays.hashCode(bytes) : Objects.hashCode(part));
        }
        return hash;
    }

    @Override
    public String toString() {
        return Arrays.deepToString(values);
    }
}
