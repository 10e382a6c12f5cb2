package io.lockstep.writer.type;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Verbatim;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a source value reads back as from a correct replica. That is the value itself, unless an override converts it,
 * or it is stored as a substitute: an infinity as the end of the range, an unfit value as the nearest that fits.
 */
public interface ExpectedValue {
    @Nullable
    Object of(@Nullable Object value);

    static ExpectedValue create(ColumnType source, ReplicaType replica, ClickHouseDialect dialect, boolean clamps) {
        ColumnType storedAs = ValueDecoder.storedAs(source, replica.bare());
        boolean converted = !storedAs.equals(source);
        ColumnEncoder encoder = ColumnEncoder.of(source, replica, dialect);
        ValueDecoder decoder = ValueDecoder.of(source, replica, dialect);
        ExpectedValue elements =
                source instanceof ColumnType.Array array && replica instanceof ReplicaType.ArrayType held
                        ? create(array.element(), held.element(), dialect, clamps)
                        : null;
        return value -> {
            if (elements != null && value instanceof List<?> list) {
                return list.stream().map(elements::of).toList();
            } else if (value instanceof Infinity || (clamps && !encoder.holds(value))) {
                RowBuffer substitute = new RowBuffer();
                encoder.writeNearest(value, substitute);
                return decoder.read(new RowInput(substitute));
            } else if (encoder.text() && (value instanceof Verbatim || source instanceof ColumnType.Array)) {
                return ValueDecoder.convert(value, source, source);
            } else if (!converted) {
                return value;
            }
            Object stored = ValueDecoder.convert(value, source, storedAs);
            return stored instanceof Verbatim ? value : ValueDecoder.convert(stored, storedAs, source);
        };
    }
}
