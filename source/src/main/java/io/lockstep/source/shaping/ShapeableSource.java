package io.lockstep.source.shaping;

import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import java.util.function.Predicate;

/** A source whose tables can be shaped. Where its {@code TableFilter} asks for them, its columns have declarations. */
public interface ShapeableSource extends Source {
    /** Has the server plan a read with this SQL condition, and throws its error. Reads no row. */
    void tryCondition(TableId table, String condition);

    /** These edits of its state, without the keys of any rows of these tables. */
    default SourceState withoutKeys(SourceState edits, Predicate<TableId> tables) {
        return edits;
    }
}
