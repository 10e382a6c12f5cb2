package io.lockstep.engine;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.writer.PlainViews;
import java.util.List;

/** Names the user's plain views that a schema change would break. */
record ViewCheck(PlainViews views, Board board) {
    /** Halts before a column that a view reads is dropped or renamed. */
    void requireUnbroken(Table table, TableShape next) {
        List<String> gone = table.shape().names().stream()
                .filter(name -> next.column(name).isEmpty())
                .toList();
        if (!gone.isEmpty()) {
            views.reading(table.replica()).forEach((view, columns) -> gone.stream()
                    .filter(columns::contains)
                    .findFirst()
                    .ifPresent(column -> {
                        throw new Problem.Halt("The source dropped or renamed column " + column + " of " + table.id()
                                + ", but the view " + view
                                + " in ClickHouse uses it. Drop or change that, then resume.");
                    }));
        }
    }

    /** No halt: restoring a dump drops each table, and the view works again once it is back. */
    void warnOfLoss(TableId replica) {
        views.reading(replica)
                .keySet()
                .forEach(view -> board.warn(
                        "The view " + view + " reads " + replica + ", which the source has dropped or renamed."));
    }
}
