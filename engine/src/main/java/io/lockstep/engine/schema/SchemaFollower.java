package io.lockstep.engine.schema;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.lockstep.config.Settings;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.table.PlainViews;
import io.lockstep.writer.table.ReplicaTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The DDL barrier: plans schema changes, and saves the plan with the position past them before it runs. */
public final class SchemaFollower {
    private final Settings settings;
    private final Replica replica;
    private final CapturedTables tables;
    private final Reconciler reconciler;
    private final Journal journal;
    private final Watermarks marks;
    private final VersionSequencer versions;
    private final Inheritance inheritance;
    private final ViewCheck views;

    public SchemaFollower(
            Settings settings,
            Replica replica,
            CapturedTables tables,
            Reconciler reconciler,
            Journal journal,
            Watermarks marks,
            VersionSequencer versions,
            StatusTracker board) {
        this.settings = settings;
        this.replica = replica;
        this.tables = tables;
        this.reconciler = reconciler;
        this.journal = journal;
        this.marks = marks;
        this.versions = versions;
        this.inheritance = new Inheritance(replica, tables, board);
        this.views = new ViewCheck(new PlainViews(replica.clickHouse()), board);
    }

    /** Every earlier change must be with the writer. */
    public void follow(List<SchemaChange> changes, Instant at, Position position, SourceState notes) {
        Checkpointer checkpointer = journal.checkpointer();
        checkpointer.catchUp();
        List<CapturedTable> touched = changes.stream()
                .flatMap(change -> tables.find(subject(change)).stream())
                .distinct()
                .toList();
        touched.forEach(CapturedTable::stopCopy);
        reconciler.reconcile(touched);

        // From here to the journal nothing may save the tables: their state would be ahead of the position.
        List<Step> steps = new ArrayList<>();
        List<TableId> names = touched.stream().map(CapturedTable::replica).toList();
        List<Holder> holders = touched.stream()
                .map(table -> new Holder(table, table.shape(), table.actual()))
                .toList();
        touched.forEach(CapturedTable::rewritten);
        withCutOvers(changes).forEach(change -> steps.addAll(plan(change, at)));
        holders.forEach(holder -> steps.addAll(0, carryKeptRows(holder, holders)));
        holders.forEach(holder -> steps.addAll(bequeath(holder, holders)));
        holders.stream()
                .filter(holder -> holders.stream()
                        .noneMatch(other ->
                                other.shape().id().equals(holder.table().id())))
                .map(Holder::table)
                .filter(table -> tables.find(table.id()).filter(table::equals).isPresent())
                .forEach(renamed ->
                        inheritance.design(renamed).ifPresent(design -> steps.addAll(inherit(renamed, design))));
        tables.relink();
        names.stream().filter(name -> !tables.writesTo(name)).forEach(views::warnOfLoss);
        checkpointer.boundary(position, notes);
        checkpointer.catchUp();
        journal.run(steps);
        reconciler.reconcile(
                tables.all().stream().filter(table -> !table.bound()).toList());
    }

    /** A table that is replaced by a filled one of its name stays readable, and keeps what the user added to it. */
    private List<SchemaChange> withCutOvers(List<SchemaChange> changes) {
        Map<TableId, List<SchemaChange>> bySubject = changes.stream().collect(groupingBy(SchemaFollower::subject));
        List<SchemaChange> result = new ArrayList<>();
        for (SchemaChange change : changes) {
            TableId id = subject(change);
            List<SchemaChange> all = bySubject.getOrDefault(id, List.of());
            CapturedTable old = tables.find(id).orElse(null);
            boolean cutOver = old != null
                    && all.size() == 2
                    && all.get(0) instanceof SchemaChange.Drop
                    && all.get(1) instanceof SchemaChange.Create create
                    && !create.empty();
            if (old == null || !cutOver) {
                result.add(change);
            } else if (change instanceof SchemaChange.Create create) {
                result.add(SchemaDiff.byName(old.shape(), create.schema()));
                result.add(new Change.RequestBackfill(id, "another table took its place"));
            }
        }
        return result;
    }

    /** A table as it was before the barrier. */
    private record Holder(
            CapturedTable table,
            TableSchema shape,
            @Nullable ReplicaTable actual) {}

    /** The table that took another's name, as in an online migration but not in a swap. */
    private Optional<CapturedTable> heirOf(Holder old, List<Holder> all) {
        boolean staysOrSwaps =
                tables.find(old.table().id()).filter(old.table()::equals).isPresent()
                        && all.stream()
                                .anyMatch(other ->
                                        other.shape().id().equals(old.table().id()));
        return tables.find(old.shape().id()).filter(heir -> !staysOrSwaps);
    }

    /** These steps come first, and go by the names from before the barrier. */
    private List<Step> carryKeptRows(Holder old, List<Holder> all) {
        CapturedTable heir = heirOf(old, all).orElse(null);
        Holder was = all.stream()
                .filter(holder -> holder.table().equals(heir))
                .findFirst()
                .orElse(null);
        boolean wanted = settings.policies().keepsRows() && settings.history() == null;
        return wanted && was != null && was.actual() != null && old.actual() != null
                ? inheritance.keptRows(old.actual(), was.shape(), was.actual())
                : List.of();
    }

    /** The user's additions and views stay with the name. */
    private List<Step> bequeath(Holder old, List<Holder> all) {
        CapturedTable heir = heirOf(old, all).orElse(null);
        ReplicaTable actual = old.actual();
        if (heir == null || actual == null) {
            return List.of();
        }
        views.requireUnbroken(heir.replica(), old.shape(), heir.shape());
        return replica.planner()
                .inheritedDesign(old.shape(), SchemaDiff.byName(old.shape(), heir.shape()), actual)
                .map(design -> inherit(heir, design))
                .orElse(List.of());
    }

    private List<Step> inherit(CapturedTable heir, ReplicaTable design) {
        Map<String, String> same = heir.shape().names().stream().collect(toMap(name -> name, name -> name));
        return reconciler.adopt(heir, new Plan.Rebuild(design, "it took the place of a table with additions", same));
    }

    private List<Step> plan(SchemaChange change, Instant at) {
        if (change instanceof SchemaChange.Create create) {
            return create(create, at);
        }
        CapturedTable table = tables.get(subject(change));
        if (change instanceof SchemaChange.Drop) {
            return drop(table, at);
        } else if (change instanceof SchemaChange.Rename rename) {
            return rename(table, rename.to(), at);
        } else if (change instanceof SchemaChange.Alter alter) {
            return alter(table, alter);
        } else if (change instanceof Change.RequestBackfill owe) {
            table.recopy(owe.reason());
            return List.of();
        }
        return settings.policies().ignoreDropAndTruncate() ? List.of() : delete(table, change, at);
    }

    private List<Step> create(SchemaChange.Create create, Instant at) {
        TableId id = create.schema().id();
        List<Step> steps = tables.find(id).map(table -> drop(table, at)).orElse(List.of());
        CapturedTable created =
                new CapturedTable(create.schema(), settings.naming().replicaOf(id));
        tables.add(created);
        if (!create.empty()) {
            created.recopy("first copy");
        }
        return steps;
    }

    private List<Step> drop(CapturedTable table, Instant at) {
        tables.remove(table);
        table.debts().waiters().succeed();
        if (settings.history() != null && table.actual() != null) {
            return retire(table, at);
        }
        List<Step> steps = new ArrayList<>();
        ReplicaTable actual = table.actual();
        if (actual != null && !settings.policies().ignoreDropAndTruncate()) {
            inheritance.remember(table, actual);
            steps.addAll(replica.attic().trash(table.replica(), table.replica()));
        }
        TableId shadow = table.shadow();
        if (shadow != null) {
            steps.add(replica.ddl().drop(shadow));
        }
        return steps;
    }

    /** A history table outlives its source, with no current rows. */
    private List<Step> retire(CapturedTable table, Instant at) {
        List<Step> steps =
                new ArrayList<>(settings.policies().ignoreDropAndTruncate() ? List.of() : reconciler.empty(table, at));
        if (table.shadow() != null) {
            steps.addAll(replica.attic().trash(table.replica(), table.replica()));
            steps.add(replica.ddl().rename(table.destination(), table.replica()));
        }
        return steps;
    }

    private List<Step> rename(CapturedTable table, TableId to, Instant at) {
        TableId from = table.replica();
        // A swap's third name may be that of a table which is none of Lockstep's business.
        TableId name = settings.filter().includes(to)
                ? settings.naming().replicaOf(to)
                : replica.attic().newShadow(from);
        if (table.actual() != null && !replica.attic().canMove(from, name)) {
            List<Step> steps = new ArrayList<>(drop(table, at));
            steps.addAll(create(new SchemaChange.Create(table.shape().renamed(to), false), at));
            return steps;
        }
        tables.remove(table);
        table.move(to, name);
        tables.add(table);
        distrustReads(table, "it was renamed while it was being read");
        if (table.actual() == null || name.equals(from)) {
            return List.of();
        }
        List<Step> steps = new ArrayList<>(vacate(name));
        steps.add(replica.ddl().createDatabase(name.namespace()));
        steps.addAll(replica.attic().move(from, name));
        return steps;
    }

    /** A table that outlived its source on purpose has rows that exist nowhere else. */
    private List<Step> vacate(TableId name) {
        if (replica.describe(name).isEmpty()
                || (settings.history() == null && !settings.policies().ignoreDropAndTruncate())) {
            return replica.attic().trash(name, name);
        }
        return replica.attic().trashPermanently(name);
    }

    private List<Step> alter(CapturedTable table, SchemaChange.Alter change) {
        TableSchema before = table.shape();
        ReplicaTable actual = table.actual();
        views.requireUnbroken(table.replica(), before, change.schema());
        table.reshape(change.schema());
        boolean partlyOwed =
                table.debts().list().stream().anyMatch(debt -> !(debt.scope() instanceof BackfillRequest.Whole));
        if (!SchemaDiff.keepsNames(change)
                || (partlyOwed && !change.schema().names().containsAll(before.names()))) {
            distrustReads(table, "its columns changed while it was being read");
        }
        List<Step> steps = actual == null
                ? List.of()
                : reconciler.adopt(table, replica.planner().alter(before, change, actual));
        if (reconciler.overlaps(table) && !table.debts().isEmpty()) {
            table.unfill(SchemaDiff.changed(change));
        }
        return steps;
    }

    private List<Step> delete(CapturedTable table, SchemaChange change, Instant at) {
        if (!table.debts().isEmpty()) {
            // A copy may have read rows that came after the deletion, and this takes them away again.
            table.recopy(table.debts().first().reason());
        }
        ReplicaTable actual = table.actual();
        if (actual == null) {
            return List.of();
        }
        if (change instanceof SchemaChange.DeleteRange range) {
            TargetTable target = new TargetTable(table.shape(), actual, replica.dialect(), null);
            if (!target.supportsRanges(range.column())) {
                table.recopy("a partition was emptied");
                return List.of();
            }
            return replica.rows().deleteRange(target, range, versions.next(), at);
        }
        List<Step> steps = new ArrayList<>(reconciler.empty(table, at));
        if (table.shadow() != null && settings.history() == null) {
            steps.add(replica.ddl().truncate(table.replica()));
        }
        return steps;
    }

    /** Reads go by today's names, which may have meant other things where the stream stood. */
    private void distrustReads(CapturedTable table, String reason) {
        if (!table.debts().isEmpty()) {
            table.recopy(table.debts().first().reason());
        } else if (table.readAheadOf(marks.delivered())) {
            table.recopy(reason);
        }
    }

    public static TableId subject(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            return create.schema().id();
        } else if (change instanceof SchemaChange.Drop drop) {
            return drop.table();
        } else if (change instanceof SchemaChange.Rename rename) {
            return rename.from();
        } else if (change instanceof SchemaChange.Truncate truncate) {
            return truncate.table();
        } else if (change instanceof SchemaChange.DeleteRange range) {
            return range.table();
        } else if (change instanceof SchemaChange.Alter alter) {
            return alter.schema().id();
        }
        return ((Change.RequestBackfill) change).table();
    }
}
