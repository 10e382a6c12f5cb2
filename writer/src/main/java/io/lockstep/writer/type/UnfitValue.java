package io.lockstep.writer.type;

import io.lockstep.model.Column;
import io.lockstep.model.TableId;
import org.jspecify.annotations.Nullable;

/** A replica column cannot hold a source value. Nothing of the row was written. */
public final class UnfitValue extends RuntimeException {
    private final transient Column column;
    private final transient @Nullable Object value;

    public UnfitValue(TableId table, Column column, String replicaType, @Nullable Object value) {
        super(
                "Column " + column.name() + " of " + table + " has "
                        + (value == null ? "a NULL or zero date" : "a value") + " that does not fit " + replicaType,
                null,
                false,
                false);
        this.column = column;
        this.value = value;
    }

    public Column column() {
        return column;
    }

    public @Nullable Object value() {
        return value;
    }
}
