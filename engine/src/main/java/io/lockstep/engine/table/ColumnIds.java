package io.lockstep.engine.table;

import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import java.util.List;

/** For each column, a number that it keeps within a run, for as long as it keeps its values and its table's name. */
final class ColumnIds {
    private List<Long> ids = List.of();
    private long last;

    List<Long> list() {
        return ids;
    }

    /** Gives every column a new one. */
    void renew(TableSchema schema) {
        ids = schema.columns().stream().map(any -> ++last).toList();
    }

    void follow(TableSchema before, SchemaChange.Alter change) {
        ids = change.origins().stream()
                .map(origin -> origin instanceof ColumnOrigin.Kept kept
                        ? ids.get(before.names().indexOf(kept.name()))
                        : Long.valueOf(++last))
                .toList();
    }
}
