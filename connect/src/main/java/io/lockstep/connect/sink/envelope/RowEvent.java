package io.lockstep.connect.sink.envelope;

import io.lockstep.model.Row;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What one record does to one row.
 *
 * @param row the new row, with {@link Row#UNCHANGED} for what the record lacks; of a delete, at least the key
 * @param before the whole old row, if the record has that
 * @param replaces whether the replica is likely to have a row of this key
 * @param completion makes the whole new row out of the old one; null if {@code row} is whole
 * @param keyChange set on both halves of an update that changed the key, if the second may need the first's old row
 */
public record RowEvent(
        Row row,
        boolean deleted,
        @Nullable Row before,
        boolean replaces,
        @Nullable UnaryOperator<Row> completion,
        @Nullable String keyChange) {}
