package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableSchema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Notices the logged changes from which unlogged ones follow, through foreign keys. */
public record CascadeDetector(CapturedTables tables, RefetchQueue owed) {
    public boolean concern(CapturedTable table) {
        return !tables.children(table).isEmpty() || !table.shape().foreignKeys().isEmpty();
    }

    /** To be called before the change is written, since that may hide what the replica held. */
    public void notice(CapturedTable table, RowChange change, boolean fullBefore) {
        if (change instanceof RowChange.Insert insert) {
            arriving(table, insert.after(), true);
        } else if (change instanceof RowChange.Update update) {
            int[] key = table.shape().indexes(table.shape().key());
            arriving(table, update.after(), !update.before().agrees(update.after(), key));
            tables.children(table).stream()
                    .filter(link -> link.key().onUpdate())
                    .forEach(link -> leaving(table, link, update.before(), update.after(), fullBefore));
        } else {
            tables.children(table).stream()
                    .filter(link -> link.key().onDelete())
                    .forEach(link -> leaving(table, link, ((RowChange.Delete) change).before(), null, fullBefore));
        }
    }

    private void leaving(CapturedTable parent, CascadeEdge link, Row before, @Nullable Row after, boolean fullBefore) {
        List<String> columns = link.key().parentColumns();
        List<String> known =
                fullBefore ? parent.shape().names() : parent.shape().key();
        if (columns.isEmpty() || !known.containsAll(columns)) {
            owed.oweWhole(link.child());
            return;
        }
        int[] indexes = parent.shape().indexes(columns);
        if (after == null || !before.agrees(after, indexes)) {
            owed.oweChildren(link, before.project(indexes), after == null ? null : after.project(indexes));
        }
    }

    private void arriving(CapturedTable table, Row row, boolean newKey) {
        TableSchema shape = table.shape();
        if (shape.keyless()) {
            return;
        }
        // This row may overwrite one that a cascade has removed, and by which its own children would have been found.
        for (CascadeEdge link : tables.children(table)) {
            List<String> columns = link.key().parentColumns();
            if (link.traceable() && owed.threatens(table)) {
                if (!shape.key().containsAll(columns)) {
                    owed.settle();
                } else if (newKey) {
                    owed.oweChildren(link, row.project(shape.indexes(columns)), null);
                }
            }
        }
        // A read has taken its parent away early, so the cascade that will remove this row will not find it.
        if (shape.foreignKeys().stream().anyMatch(key -> owed.movedEarly(key.parent()))) {
            owed.oweKeyOf(table, row);
        }
    }
}
