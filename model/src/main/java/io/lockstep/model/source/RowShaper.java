package io.lockstep.model.source;

import io.lockstep.model.Column;
import io.lockstep.model.Row;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A table's filter and masks, for the rows that its replica got before it had them. */
public interface RowShaper {
    List<Column> filterColumns();

    /** Takes the values of {@link #filterColumns}. Empty if only the source could tell. */
    Optional<Boolean> passes(Row values);

    @Nullable
    Object mask(String column, @Nullable Object value);
}
