package io.lockstep.engine.schema;

import io.lockstep.engine.status.StatusTracker;
import io.lockstep.model.Column;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.table.PlainViews;
import java.util.List;

/** Checks whether a schema change would break one of the user's plain views in ClickHouse. */
public record ViewCheck(PlainViews views, StatusTracker status) {
    /**
     * Halts before a column that a view reads is dropped or renamed. Whether another kind of value breaks it, only its
     * owner knows.
     */
    void requireUnbroken(TableId replica, TableSchema before, TableSchema next) {
        List<Column> changed = before.columns().stream()
                .filter(column -> next.column(column.name())
                        .filter(now ->
                                now.type().getClass().equals(column.type().getClass()))
                        .isEmpty())
                .toList();
        if (!changed.isEmpty()) {
            views.reading(replica).forEach((view, read) -> changed.stream()
                    .map(Column::name)
                    .filter(read::contains)
                    .forEach(column -> {
                        if (next.column(column).isEmpty()) {
                            throw new Problem.Halt("The source dropped or renamed column " + column + " of "
                                    + before.id() + ", but the view " + view
                                    + " in ClickHouse uses it. Drop or change that, then resume.");
                        }
                        status.warn("The view " + view + " reads column " + column + " of " + replica
                                + ", which holds another kind of value now.");
                    }));
        }
    }

    /** No halt: restoring a dump drops each table, and the view works again once it is back. */
    void warnOfLoss(TableId replica) {
        views.reading(replica)
                .keySet()
                .forEach(view -> status.warn(
                        "The view " + view + " reads " + replica + ", which the source has dropped or renamed."));
    }
}
