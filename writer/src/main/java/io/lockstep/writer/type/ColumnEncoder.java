package io.lockstep.writer.type;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Verbatim;
import org.jspecify.annotations.Nullable;

/** Writes a source column's values, nulls and odd ones included, in the replica column's actual type. */
public record ColumnEncoder(ValueEncoder values, boolean nullable, boolean text) {
    public static ColumnEncoder of(ColumnType source, ReplicaType replica, ClickHouseDialect dialect) {
        return new ColumnEncoder(
                dialect.encoder(source, replica.bare()),
                replica.nullable(),
                replica.bare() instanceof ReplicaType.Text);
    }

    /** False, perhaps with some bytes written, if the column cannot hold the value exactly. */
    public boolean write(@Nullable Object value, RowBuffer out) {
        if (nullable) {
            out.number(value == null ? 1 : 0, 1);
        }
        if (value == null) {
            return nullable;
        }
        return (text || !(value instanceof Verbatim)) && values.write(value, out);
    }

    public void writeNearest(@Nullable Object value, RowBuffer out) {
        Object nearest = value instanceof Verbatim verbatim && !text ? verbatim.nearest() : value;
        int start = out.size();
        if (write(nearest, out)) {
            return;
        }
        out.truncate(nullable ? start + 1 : start);
        if (nearest == null) {
            values.writeZero(out);
        } else {
            values.writeNearest(nearest, out);
        }
    }

    public boolean holds(@Nullable Object value) {
        return write(value, new RowBuffer());
    }
}
