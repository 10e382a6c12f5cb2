package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;

/** Applies the stream's changes to tables that have a key. */
public record KeyedWriter(RowWriter rows, RefetchQueue owed, boolean ignoreDeletes) {
    public void apply(CapturedTable table, RowChange change, boolean fullBefore) {
        if (change instanceof RowChange.Insert insert) {
            rows.live(table, insert.after());
        } else if (change instanceof RowChange.Update update) {
            if (!fullBefore && !table.target().tombstoneNeedsOnlyKey()) {
                owed.oweKeyOf(table, update.before());
            } else if (!table.target().replaces(update.before(), update.after())) {
                rows.tombstone(table, update.before());
            }
            rows.live(table, update.after());
        } else if (!ignoreDeletes) {
            Row before = ((RowChange.Delete) change).before();
            if (fullBefore || table.target().tombstoneNeedsOnlyKey()) {
                rows.tombstone(table, before);
            } else {
                owed.oweKeyOf(table, before);
            }
        }
    }
}
