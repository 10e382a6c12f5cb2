package io.lockstep.connect.sink.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.ColumnType;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The column type of a record's field, and how its values become those of a {@link Row}.
 *
 * @param values is never given null
 */
record FieldType(ColumnType type, Function<Object, @Nullable Object> values) {
    static final ColumnType TEXT = new ColumnType.Text();

    static FieldType text(Function<Object, String> text) {
        return new FieldType(TEXT, value -> text.apply(value).getBytes(UTF_8));
    }

    @Nullable
    Object read(@Nullable Object value) {
        if (value == null) {
            return type instanceof ColumnType.Array ? List.of() : null;
        }
        return values.apply(value);
    }
}
