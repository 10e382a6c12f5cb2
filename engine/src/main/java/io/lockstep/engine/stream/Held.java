package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import org.jspecify.annotations.Nullable;

/**
 * A row change that waits to be written.
 *
 * @param number its place among the stream's changes, or that of the change whose cascade it is
 * @param cascades whether it may have changed children
 * @param written false if only its children are to be written
 */
record Held(CapturedTable table, long number, RowChange change, boolean fullBefore, boolean cascades, boolean written) {
    @Nullable
    Row before() {
        if (change instanceof RowChange.Update update) {
            return update.before();
        }
        return change instanceof RowChange.Delete delete ? delete.before() : null;
    }

    @Nullable
    Row after() {
        if (change instanceof RowChange.Update update) {
            return update.after();
        }
        return change instanceof RowChange.Insert insert ? insert.after() : null;
    }

    Held with(RowChange other, boolean full) {
        return new Held(table, number, other, full, cascades, written);
    }

    long weight() {
        Row before = before();
        Row after = after();
        return (before == null ? 0 : before.weight()) + (after == null ? 0 : after.weight());
    }
}
