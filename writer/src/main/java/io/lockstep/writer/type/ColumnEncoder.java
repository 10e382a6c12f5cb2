package io.lockstep.writer.type;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Verbatim;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** Writes a source column's values, NULLs and {@link Verbatim} ones included, in the replica column's actual type. */
public record ColumnEncoder(ValueEncoder values, ReplicaType type, boolean nullable, boolean text) {
    public static ColumnEncoder of(ColumnType source, ReplicaType replica, ClickHouseDialect dialect) {
        return of(source, replica, dialect, false);
    }

    /** In a column of the source's {@code key}, a value does not fit if another one would be stored the same. */
    public static ColumnEncoder of(ColumnType source, ReplicaType replica, ClickHouseDialect dialect, boolean key) {
        ReplicaType bare = replica.bare();
        ValueEncoder values = ValueEncoders.of(source, bare, dialect, key);
        return new ColumnEncoder(values, bare, replica.nullable(), bare instanceof ReplicaType.StringType);
    }

    /** False, perhaps with some bytes written, if the column cannot hold the value exactly. */
    public boolean write(@Nullable Object value, RowBuffer out) {
        if (nullable) {
            out.number(value == null ? 1 : 0, 1);
        }
        if (value == null) {
            return nullable;
        }
        // The JIT inlines a call to a known class, and most columns have one of these two.
        if (values instanceof ValueEncoders.StringEncoder string) {
            return string.write(value, out);
        }
        if (values instanceof ValueEncoders.IntEncoder integer && value instanceof Long) {
            return integer.write(value, out);
        }
        return !(value instanceof Verbatim) && values.write(value, out);
    }

    /** Writes the closest value that the column holds, or else its type's default: zeros, or an enum's first label. */
    public void writeNearest(@Nullable Object value, RowBuffer out) {
        Object nearest = value instanceof Verbatim verbatim && !text ? verbatim.nearest() : value;
        int start = out.size() + (nullable ? 1 : 0);
        if (write(nearest, out)) {
            return;
        }
        out.truncate(start);
        if (nearest != null) {
            values.writeNearest(nearest, out);
        }
        if (out.size() == start) {
            long first = type instanceof ReplicaType.EnumType enumType
                    ? Collections.min(enumType.labels().values())
                    : 0;
            out.wideNumber(first, false, type.width());
        }
    }

    public boolean holds(@Nullable Object value) {
        return write(value, new RowBuffer());
    }
}
