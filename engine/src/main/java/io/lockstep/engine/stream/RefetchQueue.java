package io.lockstep.engine.stream;

import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.model.Column;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.ValueText;
import io.lockstep.store.BackfillRequest;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rows that changed in ways that the log leaves out. They are read from the source before the checkpoint passes their
 * cause, and so are the children that they had, down every chain of foreign keys.
 */
public final class RefetchQueue {
    private static final String CASCADE = "a foreign key's cascade";
    private static final long FULL_BYTES = 4 << 20;
    private static final long OVERFLOW_BYTES = 32 << 20;

    /** MySQL refuses a cascade that is deeper, so nothing below that many unchanged levels has changed. */
    private static final int DEEPEST_CASCADE = 15;

    private static final int MOST_LEVELS = 64;

    private final CapturedTables tables;
    private final RowRefetcher rereader;
    private final Checkpointer checkpointer;
    private final Watermarks marks;
    private final VersionSequencer versions;
    private final Map<Suspects, Values> pending = new LinkedHashMap<>();
    private final Set<CapturedTable> touched = new HashSet<>();
    private final Set<CapturedTable> threatened = new HashSet<>();
    private final Map<TableId, Long> movedUntil = new HashMap<>();
    private long bytes;

    private record Suspects(CapturedTable table, List<String> columns) {
        boolean byKey() {
            return columns.equals(table.shape().key());
        }
    }

    /** What the suspect rows held in those columns, and what they may hold now. */
    private record Values(Set<Row> old, Set<Row> now) {
        List<Row> all() {
            return Stream.concat(old.stream(), now.stream()).distinct().toList();
        }
    }

    public RefetchQueue(
            CapturedTables tables,
            RowRefetcher rereader,
            Checkpointer checkpointer,
            Watermarks marks,
            VersionSequencer versions) {
        this.tables = tables;
        this.rereader = rereader;
        this.checkpointer = checkpointer;
        this.marks = marks;
        this.versions = versions;
    }

    void oweKeyOf(CapturedTable table, Row row) {
        oweKey(table, row.project(table.shape().indexes(table.shape().key())));
    }

    public void oweKey(CapturedTable table, Row key) {
        if (table.shape().keyless()) {
            oweWhole(table);
        } else {
            owe(new Suspects(table, table.shape().key()), key, key);
        }
    }

    /** The children that held {@code old}, and those that hold {@code now} by the same cascade. */
    void oweChildren(CascadeEdge link, Row old, @Nullable Row now) {
        if (!link.traceable() || bytes > OVERFLOW_BYTES) {
            oweWhole(link.child());
        } else if (!old.hasNull()) {
            owe(new Suspects(link.child(), link.key().columns()), old, now);
        }
    }

    void oweWhole(CapturedTable table) {
        oweWhole(table, CASCADE);
    }

    public void oweWhole(CapturedTable table, String reason) {
        table.oweRecurring(reason, new BackfillRequest.Whole());
        oweDescendants(table);
    }

    /** Whether rows of this table may be waiting to be looked up. */
    boolean threatens(CapturedTable table) {
        return threatened.contains(table);
    }

    /** Whether a read has removed or moved rows of this table that the stream may still refer to. */
    boolean movedEarly(TableId table) {
        return movedUntil.getOrDefault(table, 0L) > marks.delivered();
    }

    public boolean full() {
        return bytes > FULL_BYTES;
    }

    public void settle() {
        if (pending.isEmpty()) {
            return;
        }
        long begun = versions.next();
        int unchanged = 0;
        for (int level = 0; !pending.isEmpty(); level++) {
            Map<Suspects, Values> due = new LinkedHashMap<>(pending);
            pending.clear();
            bytes = 0;
            unchanged++;
            for (Map.Entry<Suspects, Values> entry : due.entrySet()) {
                if (level == MOST_LEVELS) {
                    oweWhole(entry.getKey().table());
                } else if (unchanged <= DEEPEST_CASCADE + 1 && follow(entry.getKey(), entry.getValue(), begun)) {
                    movedUntil.put(entry.getKey().table().id(), marks.next());
                    unchanged = 0;
                }
            }
        }
        touched.forEach(table -> table.readUntil(marks.next()));
        checkpointer.watermarks().readAhead(begun, marks.next());
        touched.clear();
        threatened.clear();
    }

    private void owe(Suspects suspects, Row old, @Nullable Row now) {
        CapturedTable table = suspects.table();
        if (touched.add(table)) {
            boolean saved = table.readAheadOf(marks.saved());
            table.readUntil(Long.MAX_VALUE);
            if (!tables.children(table).isEmpty()) {
                threatened.add(table);
                threatened.addAll(tables.descendants(table));
                if (!saved) {
                    // A replay could not find children through rows that this run removes; it must know to copy them.
                    checkpointer.save();
                }
            }
        }
        Values values = pending.computeIfAbsent(suspects, none -> new Values(new HashSet<>(), new HashSet<>()));
        bytes += values.old().add(old) ? old.weight() : 0;
        bytes += now != null && !now.hasNull() && values.now().add(now) ? now.weight() : 0;
    }

    /** Gives whether a row by which children are found turned out to be gone or moved. */
    private boolean follow(Suspects suspects, Values values, long begun) {
        CapturedTable table = suspects.table();
        List<CascadeEdge> children = tables.children(table);
        if (!table.debts().isEmpty()) {
            oweDescendants(table);
        }
        try {
            if (table.loading() && !(suspects.byKey() && table.target().tombstoneNeedsOnlyKey())) {
                // The copy may yet land a row that a look-up would miss now.
                defer(suspects, values);
                return false;
            }
            if (suspects.byKey() && (children.isEmpty() || !table.debts().isEmpty())) {
                rereader.keys(table, values.all());
                return false;
            }
            List<String> linking = linking(table, children);
            boolean moved = rereader.holders(
                    table,
                    suspects.columns(),
                    values.old(),
                    begun,
                    linking,
                    row -> passOn(children, linking, row, false));
            if (!Collections.disjoint(suspects.columns(), table.shape().key())) {
                List<String> names = table.shape().names();
                rereader.arrivals(table, suspects.columns(), values.now(), row -> passOn(children, names, row, true));
            }
            return moved && !children.isEmpty();
        } catch (Problem.SchemaChanged ahead) {
            defer(suspects, values);
            oweDescendants(table);
            return false;
        }
    }

    private void passOn(List<CascadeEdge> children, List<String> names, Row parent, boolean arrived) {
        for (CascadeEdge link : children) {
            if (link.traceable()) {
                Row values = parent.project(link.key().parentColumns().stream()
                        .mapToInt(names::indexOf)
                        .toArray());
                oweChildren(link, values, arrived ? values : null);
            } else {
                oweWhole(link.child());
            }
        }
    }

    /** The key, and where there are children, the columns by which they and this table's rows are found. */
    private static List<String> linking(CapturedTable table, List<CascadeEdge> children) {
        Set<String> names = new LinkedHashSet<>(table.shape().key());
        if (!children.isEmpty()) {
            children.stream()
                    .filter(CascadeEdge::traceable)
                    .forEach(link -> names.addAll(link.key().parentColumns()));
            table.shape().foreignKeys().stream().filter(ForeignKey::exact).forEach(key -> names.addAll(key.columns()));
        }
        return List.copyOf(names);
    }

    private void defer(Suspects suspects, Values values) {
        List<Column> columns = suspects.table().shape().columns(suspects.columns());
        List<List<@Nullable String>> texts =
                values.all().stream().map(row -> ValueText.save(columns, row)).toList();
        suspects.table()
                .oweRecurring(
                        "changes that the log leaves out", new BackfillRequest.Matching(suspects.columns(), texts));
    }

    private void oweDescendants(CapturedTable table) {
        tables.descendants(table).forEach(child -> child.oweRecurring(CASCADE, new BackfillRequest.Whole()));
    }
}
