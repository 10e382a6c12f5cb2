package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.ValueText;
import java.util.HexFormat;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A replica column cannot hold a source value. Nothing of the row was written. */
public final class UnfitValue extends RuntimeException {
    private static final int SHOWN_CHARACTERS = 100;

    private final transient TableSchema schema;
    private final transient Row row;
    private final int index;

    /** {@code index} is the value's place in the row. The message has none of the row's values, so it may be logged. */
    public UnfitValue(TableSchema schema, Row row, int index, String replicaType) {
        super(
                "Column " + schema.columns().get(index).name() + " of " + schema.id() + " has "
                        + (row.get(index) == null ? "a NULL or zero date" : "a value") + " that does not fit "
                        + replicaType,
                null,
                false,
                false);
        this.schema = schema;
        this.row = row;
        this.index = index;
    }

    public Column column() {
        return schema.columns().get(index);
    }

    public @Nullable Object value() {
        return row.get(index);
    }

    /** The row's key, as in {@code id = 7, day = 2024-05-06}. Empty if the table has none. */
    public Optional<String> key() {
        String key =
                IntStream.of(schema.indexes(schema.key())).mapToObj(this::shown).collect(joining(", "));
        return schema.keyless() ? Optional.empty() : Optional.of(key);
    }

    private String shown(int at) {
        Column column = schema.columns().get(at);
        Object value = row.get(at);
        if (value == null) {
            return column.name() + " = NULL";
        }
        byte[] bytes = ValueText.format(column.type(), value);
        String text = column.type() instanceof ColumnType.Bytes
                ? "0x" + HexFormat.of().formatHex(bytes)
                : new String(bytes, UTF_8);
        return column.name() + " = "
                + (text.length() > SHOWN_CHARACTERS ? text.substring(0, SHOWN_CHARACTERS) + "..." : text);
    }
}
