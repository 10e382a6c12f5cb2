package io.lockstep.engine.schema;

import io.lockstep.config.HistorySettings;
import io.lockstep.config.Settings;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.TableState;
import io.lockstep.store.UnerasedTable;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.insert.AuditTable;
import io.lockstep.writer.plan.Unshapeable;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ShapingComment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Removes what a new filter, mask or exclusion hides from the places that a rebuild leaves it in: the trash, and
 * history mode's audit table.
 */
public final class HiddenValueEraser {
    private final Settings settings;
    private final OffsetStore store;
    private final Replica replica;
    private final CapturedTables tables;
    private final StatusTracker status;
    private final Set<UnerasedTable> pending;
    private boolean failing;

    public HiddenValueEraser(
            Settings settings, OffsetStore store, Replica replica, CapturedTables tables, StatusTracker status) {
        this.settings = settings;
        this.store = store;
        this.replica = replica;
        this.tables = tables;
        this.status = status;
        this.pending = new LinkedHashSet<>(store.unerased());
    }

    /** Notes the tables of which these changes hide something, and has the changes followed. A replay notes them again. */
    public void noteAndFollow(List<SchemaChange> changes, Runnable follow) {
        Set<UnerasedTable> earlier = Set.copyOf(pending);
        note(changes);
        try {
            follow.run();
        } catch (Problem.Refusal refusal) {
            // The operator may take the new key back, and must then have lost nothing.
            if (refusal.getCause() instanceof Unshapeable && pending.retainAll(earlier)) {
                store.batch().unerased(pending).save();
            }
            throw refusal;
        }
    }

    private void note(List<SchemaChange> changes) {
        Map<TableId, CapturedTable> renamed = new HashMap<>();
        int known = pending.size();
        for (SchemaChange change : changes) {
            TableId id = SchemaFollower.subject(change);
            CapturedTable table =
                    renamed.containsKey(id) ? renamed.get(id) : tables.find(id).orElse(null);
            if (table != null && change instanceof SchemaChange.Rename rename) {
                renamed.put(rename.to(), table);
                pending.stream()
                        .filter(entry -> entry.source().equals(id))
                        .toList()
                        .forEach(entry -> pending.add(new UnerasedTable(
                                rename.to(), entry.replica(), entry.rows(), entry.columns(), entry.until())));
            } else if (table != null && change instanceof SchemaChange.Alter alter) {
                boolean rows = alter.schema().shaping().narrows(table.schema().shaping());
                List<String> columns = SchemaDiff.hidden(table.schema(), alter, settings.filter());
                if (rows || !columns.isEmpty()) {
                    pending.add(new UnerasedTable(id, table.replica(), rows, columns, Long.MAX_VALUE));
                    // The two names differ if it is renamed by these very changes.
                    pending.add(new UnerasedTable(table.id(), table.replica(), rows, columns, Long.MAX_VALUE));
                    for (TableState.FormerName former : tables.formerNames(table)) {
                        pending.add(
                                new UnerasedTable(former.source(), former.replica(), rows, columns, former.until()));
                    }
                }
            } else if (table == null
                    && change instanceof SchemaChange.Create create
                    && create.schema().shaping().hidesAny()) {
                noteAdopted(create.schema());
            }
        }
        if (pending.size() > known) {
            store.batch().unerased(pending).save();
        }
    }

    /** A table that ClickHouse has under its name already may have had less hidden. */
    private void noteAdopted(TableSchema schema) {
        TableId name = settings.naming().replicaOf(schema.id());
        Shaping earlier;
        try {
            earlier = replica.describe(name)
                    .map(table -> ShapingComment.read(table, schema))
                    .orElse(schema.shaping());
        } catch (Problem.Halt | Problem.Refusal notOurs) {
            // The table is set aside, and may be adopted once the operator has seen to it.
            earlier = Shaping.NONE;
        }
        List<String> columns = new ArrayList<>();
        for (String column : schema.names()) {
            if (schema.shaping().hidesMore(column, earlier.mask(column))) {
                columns.add(column);
            }
        }
        boolean rows = schema.shaping().narrows(earlier);
        if (rows || !columns.isEmpty()) {
            pending.add(new UnerasedTable(schema.id(), name, rows, columns, Long.MAX_VALUE));
        }
    }

    /** A table's turn comes once its rebuild has put the old table in the trash. */
    public void advance(Predicate<TableId> viewForgets) {
        for (UnerasedTable entry : List.copyOf(pending)) {
            Optional<CapturedTable> table = tables.find(entry.source());
            TableId name = table.map(CapturedTable::replica).orElse(entry.replica());
            if (table.filter(CapturedTable::needsBackfill).isEmpty() && viewForgets.test(name) && erase(entry, name)) {
                pending.remove(entry);
                store.batch().unerased(pending).save();
            }
        }
    }

    private boolean erase(UnerasedTable entry, TableId name) {
        try {
            Stream.of(entry.replica(), name)
                    .flatMap(either -> replica.trash().trashedAs(either).stream())
                    .filter(old -> replica.describeOwn(old).isPresent())
                    .forEach(old -> replica.ddl().drop(old).run(replica.clickHouse()));
            Stream.of(entry.replica(), name)
                    .distinct()
                    .flatMap(either -> replica.trash().keptAs(either).stream())
                    .flatMap(kept -> replica.describeOwn(kept).stream())
                    .forEach(kept -> eraseKept(entry, kept));
            if (TableFilter.isWorkingTable(entry.source()) && !tables.writesTo(entry.replica())) {
                // Where tables outlive their source, so does the old one of an online schema change.
                replica.describeOwn(entry.replica()).ifPresent(kept -> eraseKept(entry, kept));
            }
            HistorySettings history = settings.history();
            if (history != null) {
                AuditTable.withoutImages(history, replica.ddl(), entry.source(), entry.until())
                        .run(replica.clickHouse());
            }
            failing = false;
        } catch (StatementRejected | Problem.Refusal failure) {
            if (!failing) {
                status.warn("Old copies of " + name + " cannot be erased yet. " + failure.getMessage());
            }
            failing = true;
        }
        return !failing;
    }

    /** Its rows exist nowhere else, so it loses no more than it must. */
    private void eraseKept(UnerasedTable entry, ReplicaTable kept) {
        List<String> columns = entry.columns().stream()
                .filter(name -> kept.column(name).isPresent())
                .toList();
        if (entry.rows() || !Collections.disjoint(columns, kept.keyColumns())) {
            replica.ddl().drop(kept.name()).run(replica.clickHouse());
            status.warn("Dropped " + kept.name() + ", which held what the configuration now hides.");
        } else {
            columns.forEach(name -> replica.ddl().dropColumn(kept.name(), name).run(replica.clickHouse()));
        }
    }
}
