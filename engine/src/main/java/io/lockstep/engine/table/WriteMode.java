package io.lockstep.engine.table;

import io.lockstep.config.Settings;
import io.lockstep.model.TableSchema;

/** How a table's rows are written. It is chosen once per table schema, and selects the table's writer. */
public enum WriteMode {
    /** A row replaces the one with the same key. */
    KEYED,
    /** Each row has a generated id. A backfill reads the whole table from one snapshot, into an empty shadow table. */
    KEYLESS,
    /** The same, but rows that the source has deleted are kept, so a backfill goes beside them: {@code KeylessOverlap}. */
    KEYLESS_KEEPING_ROWS;

    static WriteMode of(TableSchema schema, Settings settings) {
        if (!schema.keyless()) {
            return KEYED;
        }
        return settings.policies().keepsRows() && settings.history() == null ? KEYLESS_KEEPING_ROWS : KEYLESS;
    }

    /** Whether part of the table can be read again. If not, every backfill is of the whole table, from the start. */
    public boolean copiesInParts() {
        return this == KEYED;
    }
}
