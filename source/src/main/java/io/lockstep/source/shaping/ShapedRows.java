package io.lockstep.source.shaping;

import io.lockstep.model.Change;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Shapes one batch of a table's row changes. A row that comes to pass the filter is inserted, and one that stops is
 * deleted. A row that only the source can judge is refetched, and the reader then applies the filter there.
 */
final class ShapedRows {
    private final TableShape shape;
    private final Change.Rows rows;
    private final List<ShapedCascades.Reference> references;
    private final List<Change> shaped = new ArrayList<>();
    private final List<Row> undecided = new ArrayList<>();
    private final Set<TableId> cascaded = new LinkedHashSet<>();
    private final boolean keyless;
    private final boolean beforeSuffices;
    private boolean backfill;

    /** The last of {@link #shaped}. Each change keeps its ordinal, so a gap begins another. */
    private Change.@Nullable Rows run;

    ShapedRows(TableShape shape, Change.Rows rows, List<ShapedCascades.Reference> references) {
        this.shape = shape;
        this.rows = rows;
        this.references = references;
        this.keyless = shape.schema().keyless();
        this.beforeSuffices =
                rows.fullBefore() || shape.filter().map(RowFilter::onKey).orElse(true);
    }

    /** @param refetch gives the change that has the rows of these keys of the source read again */
    List<Change> changes(Function<List<Row>, Change> refetch) {
        RowFilter filter = shape.filter().orElse(null);
        for (int i = 0; i < rows.changes().size(); i++) {
            RowChange change = rows.changes().get(i);
            if (change instanceof RowChange.Insert insert) {
                arrive(i, insert.after(), test(filter, insert.after()));
            } else if (change instanceof RowChange.Update update) {
                update(i, update, testBefore(filter, update.before()), test(filter, update.after()));
            } else {
                Row before = ((RowChange.Delete) change).before();
                delete(i, before, testBefore(filter, before));
            }
        }
        if (!undecided.isEmpty()) {
            shaped.add(refetch.apply(undecided));
        }
        if (backfill) {
            shaped.add(new Change.RequestBackfill(
                    rows.table(), "only the source can tell which of its rows pass the filter"));
        }
        cascaded.forEach(child -> shaped.add(cascadeTo(child)));
        return shaped;
    }

    static Change cascadeTo(TableId child) {
        return new Change.RequestBackfill(child, "a cascade from rows that are not replicated");
    }

    private Truth test(@Nullable RowFilter filter, Row row) {
        if (!shape.visible() || shape.problem().isPresent()) {
            return Truth.FALSE;
        }
        return filter == null ? Truth.TRUE : filter.test(row);
    }

    private Truth testBefore(@Nullable RowFilter filter, Row row) {
        boolean known = beforeSuffices && (rows.fullBefore() || !keyless);
        return known || !shape.visible() ? test(filter, row) : Truth.UNDECIDED;
    }

    private void arrive(int index, Row row, Truth passes) {
        if (passes == Truth.TRUE) {
            emit(index, new RowChange.Insert(shape.apply(row)), rows.fullBefore() || keyless);
        } else if (passes == Truth.UNDECIDED) {
            askSource(row);
        }
    }

    private void update(int index, RowChange.Update update, Truth passed, Truth passes) {
        Row before = update.before();
        Row after = update.after();
        if (passes == Truth.TRUE && (passed == Truth.TRUE || (passed == Truth.UNDECIDED && !keyless))) {
            boolean full = passed == Truth.TRUE && rows.fullBefore();
            Row shown = shape.apply(after);
            // PostgreSQL gives the new row for the old one where the key has stayed.
            Row old =
                    before.equals(after) ? shown : shape.applyLike(full ? before : shape.keyOnly(before), after, shown);
            emit(index, new RowChange.Update(old, shown), full);
            return;
        }
        cascade(key -> key.onUpdate() != ForeignKey.Action.NONE && mayDiffer(before, after, key.parentColumns()));
        if (passes == Truth.UNDECIDED || (keyless && passed == Truth.UNDECIDED)) {
            if (!passed.fails() && !shape.keyOf(before).equals(shape.keyOf(after))) {
                askSource(before);
            }
            askSource(after);
        } else if (passed.fails()) {
            arrive(index, after, passes);
        } else {
            leave(index, before, passed);
        }
    }

    private void delete(int index, Row before, Truth passed) {
        if (keyless && passed != Truth.TRUE) {
            cascade(key -> key.onDelete() != ForeignKey.Action.NONE);
        }
        // The engine finds a row's children by its key, whether or not the replica has that row.
        if (!passed.fails() || (!keyless && rows.cascades() && !references.isEmpty())) {
            leave(index, before, passed);
        }
    }

    /** Of a row that may not be in the replica, only the key goes on. */
    private void leave(int index, Row before, Truth passed) {
        if (passed == Truth.TRUE) {
            emit(index, new RowChange.Delete(shape.apply(before)), rows.fullBefore());
        } else if (keyless) {
            backfill = true;
        } else {
            emit(index, new RowChange.Delete(shape.apply(shape.keyOnly(before))), false);
        }
    }

    private void askSource(Row row) {
        if (keyless) {
            backfill = true;
        } else {
            undecided.add(shape.keyOf(row));
        }
    }

    private boolean mayDiffer(Row before, Row after, List<String> columns) {
        TableSchema source = shape.source();
        return columns.isEmpty()
                || !(rows.fullBefore() || source.key().containsAll(columns))
                || !before.agrees(after, source.indexes(columns));
    }

    private void cascade(Predicate<ForeignKey> reaches) {
        for (ShapedCascades.Reference reference : references) {
            if (rows.cascades() && reaches.test(reference.key())) {
                cascaded.add(reference.child());
            }
        }
    }

    private void emit(int index, RowChange change, boolean fullBefore) {
        long ordinal = rows.ordinal() + index;
        // A row that leaves by an update is not deleted at the source, and its children stay.
        boolean cascades = rows.cascades()
                && change.getClass().equals(rows.changes().get(index).getClass());
        if (run == null
                || run.cascades() != cascades
                || run.fullBefore() != fullBefore
                || run.ordinal() + run.changes().size() != ordinal) {
            run = new Change.Rows(rows.table(), rows.transaction(), ordinal, new ArrayList<>(), fullBefore, cascades);
            shaped.add(run);
        }
        run.changes().add(change);
    }
}
