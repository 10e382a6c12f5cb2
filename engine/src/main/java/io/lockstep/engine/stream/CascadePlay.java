package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.model.Column;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plays held changes on the children that are known, as InnoDB did. Until it is asked to, it changes nothing else. */
final class CascadePlay {
    private final CapturedTables tables;
    private final ChildRows children;
    private final boolean derives;
    private final Map<CapturedTable, ChildTable> played = new LinkedHashMap<>();
    /** What each place held before the current change's cascade first touched it. */
    private final Map<Place, Optional<Row>> touched = new LinkedHashMap<>();

    private final List<LiveCascades.Cascade> duringRebuilds = new ArrayList<>();

    private record Place(CapturedTable table, Row key) {}

    /**
     * A change to a row that may have children.
     *
     * @param after null if it was deleted
     * @param assigned whether a column was given a value. Children keep their own spelling of the others.
     * @param certain false if the row only may have changed in this way
     */
    private record Parent(
            CapturedTable table,
            Row before,
            @Nullable Row after,
            Predicate<String> assigned,
            boolean certain,
            int depth) {}

    /** @param derives false if every child is to be read from the source */
    CascadePlay(CapturedTables tables, ChildRows children, boolean derives) {
        this.tables = tables;
        this.children = children;
        this.derives = derives;
    }

    /** Returns the children's changes, at most one for each key. */
    List<Held> apply(Held held) {
        CapturedTable table = held.table();
        if (held.written() && !table.schema().foreignKeys().isEmpty()) {
            played(table).apply(held);
        }
        Row before = held.before();
        Row after = held.after();
        if (!held.cascades() || before == null) {
            return List.of();
        }
        Predicate<String> differs =
                name -> after != null && !before.agrees(after, table.schema().indexes(List.of(name)));
        follow(new Parent(table, before, after, differs, derives, 0), held.fullBefore());

        List<Held> effects = new ArrayList<>();
        touched.forEach((place, old) -> change(
                        old.orElse(null), played(place.table()).get(place.key()))
                .ifPresent(change -> effects.add(new Held(place.table(), held.number(), change, true, false, true))));
        touched.clear();
        return effects;
    }

    void requestBackfills(LiveCascades live) {
        duringRebuilds.forEach(live::add);
        played.values().forEach(ChildTable::requestBackfills);
    }

    private static Optional<RowChange> change(@Nullable Row before, @Nullable Row after) {
        if (before == null) {
            return Optional.ofNullable(after).map(RowChange.Insert::new);
        } else if (after == null) {
            return Optional.of(new RowChange.Delete(before));
        }
        return before.equals(after) ? Optional.empty() : Optional.of(new RowChange.Update(before, after));
    }

    private void follow(Parent parent, boolean fullBefore) {
        Row after = parent.after();
        for (CascadeEdge edge : tables.children(parent.table())) {
            ForeignKey.Action action =
                    after == null ? edge.key().onDelete() : edge.key().onUpdate();
            int[] watched = edge.watched(parent.table().schema(), fullBefore);
            boolean unaffected = watched.length > 0
                    && (parent.before().project(watched).hasNull()
                            || (after != null && parent.before().agrees(after, watched)));
            if (action == ForeignKey.Action.NONE || unaffected || parent.depth() > ForeignKey.DEEPEST_CASCADE) {
                continue;
            }
            if (watched.length > 0 && edge.traceable()) {
                cascade(parent, edge, action, watched);
            } else {
                played(edge.child()).requestWhole();
                giveUpBelow(edge.child());
            }
        }
    }

    private void cascade(Parent parent, CascadeEdge edge, ForeignKey.Action action, int[] watched) {
        ChildTable child = played(edge.child());
        Row old = parent.before().project(watched);
        Row now = parent.after() == null ? null : parent.after().project(watched);
        Optional<List<Row>> keys = child.referringTo(edge, old);
        boolean certain = parent.certain() && action != ForeignKey.Action.UNKNOWN;
        if (keys.isEmpty() || (!certain && !keys.get().isEmpty())) {
            child.request(edge, Stream.concat(Stream.of(old), Stream.ofNullable(now)));
        }
        if (keys.isEmpty()) {
            if (edge.child().shadow() != null) {
                duringRebuilds.add(new LiveCascades.Cascade(edge, old, now));
            }
            if (action == ForeignKey.Action.SET_NULL || (action == ForeignKey.Action.CASCADE && now != null)) {
                giveUpBelow(edge.child(), edge.key().columns());
            } else {
                giveUpBelow(edge.child());
            }
            return;
        }
        List<String> columns = edge.key().columns();
        Predicate<String> inherited = name -> columns.contains(name)
                && parent.assigned().test(edge.key().parentColumns().get(columns.indexOf(name)));
        for (Row key : keys.get()) {
            // The cascade of an earlier child may have removed this one.
            Row row = child.get(key);
            if (row != null && action != ForeignKey.Action.SET_NULL) {
                Row next = now == null ? null : assign(edge, row, inherited, now);
                change(new Parent(edge.child(), row, next, inherited, certain, parent.depth() + 1));
            }
            if (row != null && action != ForeignKey.Action.CASCADE) {
                Row next = assign(edge, row, columns::contains, new Row(new Object[columns.size()]));
                change(new Parent(edge.child(), row, next, columns::contains, certain, parent.depth() + 1));
            }
        }
    }

    private void change(Parent row) {
        if (row.certain()) {
            ChildTable table = played(row.table());
            touch(row.table(), row.before());
            table.remove(table.keyOf(row.before()));
            if (row.after() != null) {
                Row stored = children.stored(row.table(), row.after());
                touch(row.table(), stored);
                table.put(stored);
            }
        }
        follow(row, true);
    }

    private void touch(CapturedTable table, Row row) {
        Row key = played(table).keyOf(row);
        touched.putIfAbsent(
                new Place(table, key), Optional.ofNullable(played(table).get(key)));
    }

    private static Row assign(CascadeEdge edge, Row row, Predicate<String> assigned, Row values) {
        List<Column> columns = edge.child().schema().columns();
        @Nullable Object[] next = new Object[row.size()];
        for (int i = 0; i < next.length; i++) {
            String name = columns.get(i).name();
            next[i] = assigned.test(name) ? values.get(edge.key().columns().indexOf(name)) : row.get(i);
        }
        return new Row(next);
    }

    /** Without a table's rows, nothing says which of their children have changed. */
    private void giveUpBelow(CapturedTable table) {
        tables.descendants(table).forEach(below -> played(below).requestWhole());
    }

    /** The same for rows that stay, and have changed in these columns alone. */
    private void giveUpBelow(CapturedTable table, List<String> changed) {
        for (CascadeEdge edge : tables.children(table)) {
            List<String> watched = edge.key().parentColumns();
            if (edge.key().onUpdate() != ForeignKey.Action.NONE
                    && (watched.isEmpty() || !Collections.disjoint(watched, changed))) {
                played(edge.child()).requestWhole();
                giveUpBelow(edge.child());
            }
        }
    }

    private ChildTable played(CapturedTable table) {
        return played.computeIfAbsent(table, any -> new ChildTable(table, children));
    }
}
