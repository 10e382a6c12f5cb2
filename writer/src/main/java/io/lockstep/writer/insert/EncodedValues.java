package io.lockstep.writer.insert;

import io.lockstep.model.Row;
import io.lockstep.writer.type.RowBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The values of some rows, encoded for one table before their turn, on any thread. They are used only for those very
 * rows in that very table, and in their order. Any other row is encoded when it is written.
 */
public final class EncodedValues {
    public static final EncodedValues NONE = new EncodedValues(null, List.of());

    /** The heap has no room for one more copy of a large row. */
    private static final long LARGEST_ROW = 256 << 10;

    private final @Nullable TargetTable target;
    private final List<Row> rows;
    private final RowBuffer bytes = new RowBuffer();
    private final int[] starts;
    private int encoded;
    private int next;

    private EncodedValues(@Nullable TargetTable target, List<Row> rows) {
        this.target = target;
        this.rows = rows;
        this.starts = new int[rows.size() + 1];
    }

    /** Stops before the first row that is large, or has a value that does not fit. */
    public static EncodedValues of(TargetTable target, List<Row> rows) {
        EncodedValues values = new EncodedValues(target, rows);
        try {
            for (Row row : rows) {
                if (row.weight() > LARGEST_ROW || !target.encodeIfFits(row, values.bytes)) {
                    break;
                }
                values.starts[++values.encoded] = values.bytes.size();
            }
        } catch (RuntimeException failure) {
            // It is thrown again in that row's turn, where it counts against the row's table alone.
            return NONE;
        }
        return values;
    }

    /** False, with nothing written, unless this row is the next. */
    @SuppressWarnings("ReferenceEquality") // Comparing the values would take as long as encoding them.
    boolean copy(TargetTable table, Row row, RowBuffer out) {
        if (next == encoded || table != target || row != rows.get(next)) {
            return false;
        }
        out.raw(bytes, starts[next], starts[next + 1]);
        next++;
        return true;
    }
}
