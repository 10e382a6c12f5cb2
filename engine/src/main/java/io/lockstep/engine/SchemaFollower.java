package io.lockstep.engine;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.Position;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.store.Debt;
import io.lockstep.writer.PlainViews;
import io.lockstep.writer.Plan;
import io.lockstep.writer.ReplicaTable;
import io.lockstep.writer.Step;
import io.lockstep.writer.Target;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The DDL barrier: plans schema changes, and saves the plan with the position past them before it runs. */
final class SchemaFollower {
    private final Settings settings;
    private final Replica replica;
    private final Tables tables;
    private final Reconciler reconciler;
    private final Journal journal;
    private final Marks marks;
    private final VersionSequencer versions;
    private final Inheritance inheritance;
    private final ViewCheck views;

    SchemaFollower(
            Settings settings,
            Replica replica,
            Tables tables,
            Reconciler reconciler,
            Journal journal,
            Marks marks,
            VersionSequencer versions,
            Board board) {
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
    void follow(List<SchemaChange> changes, Instant at, Position position, Notes notes) {
        Checkpointer checkpointer = journal.checkpointer();
        checkpointer.catchUp();
        List<Table> touched = changes.stream()
                .flatMap(change -> tables.find(subject(change)).stream())
                .distinct()
                .toList();
        touched.forEach(Table::stopCopy);
        reconciler.reconcile(touched);

        // From here to the journal nothing may save the tables: their state would be ahead of the position.
        List<Step> steps = new ArrayList<>();
        List<TableId> names = touched.stream().map(Table::replica).toList();
        List<Holder> holders = touched.stream()
                .map(table -> new Holder(table, table.shape(), table.actual()))
                .toList();
        touched.forEach(Table::rewritten);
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
            Table old = tables.find(id).orElse(null);
            boolean cutOver = old != null
                    && all.size() == 2
                    && all.get(0) instanceof SchemaChange.Drop
                    && all.get(1) instanceof SchemaChange.Create create
                    && !create.empty();
            if (old == null || !cutOver) {
                result.add(change);
            } else if (change instanceof SchemaChange.Create create) {
                result.add(Alters.byName(old.shape(), create.shape()));
                result.add(new Change.Owe(id, "another table took its place"));
            }
        }
        return result;
    }

    /** A table as it was before the barrier. */
    private record Holder(
            Table table, TableShape shape, @Nullable ReplicaTable actual) {}

    /** The table that took another's name, as in an online migration but not in a swap. */
    private Optional<Table> heirOf(Holder old, List<Holder> all) {
        boolean staysOrSwaps =
                tables.find(old.table().id()).filter(old.table()::equals).isPresent()
                        && all.stream()
                                .anyMatch(other ->
                                        other.shape().id().equals(old.table().id()));
        return tables.find(old.shape().id()).filter(heir -> !staysOrSwaps);
    }

    /** These steps come first, and go by the names from before the barrier. */
    private List<Step> carryKeptRows(Holder old, List<Holder> all) {
        Table heir = heirOf(old, all).orElse(null);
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
        Table heir = heirOf(old, all).orElse(null);
        ReplicaTable actual = old.actual();
        if (heir == null || actual == null) {
            return List.of();
        }
        views.requireUnbroken(heir.replica(), old.shape(), heir.shape());
        return replica.planner()
                .bequest(old.shape(), Alters.byName(old.shape(), heir.shape()), actual)
                .map(design -> inherit(heir, design))
                .orElse(List.of());
    }

    private List<Step> inherit(Table heir, ReplicaTable design) {
        Map<String, String> same = heir.shape().names().stream().collect(toMap(name -> name, name -> name));
        return reconciler.adopt(heir, new Plan.Rebuild(design, "it took the place of a table with additions", same));
    }

    private List<Step> plan(SchemaChange change, Instant at) {
        if (change instanceof SchemaChange.Create create) {
            return create(create, at);
        }
        Table table = tables.get(subject(change));
        if (change instanceof SchemaChange.Drop) {
            return drop(table, at);
        } else if (change instanceof SchemaChange.Rename rename) {
            return rename(table, rename.to(), at);
        } else if (change instanceof SchemaChange.Alter alter) {
            return alter(table, alter);
        } else if (change instanceof Change.Owe owe) {
            table.recopy(owe.reason());
            return List.of();
        }
        return settings.policies().ignoreDropAndTruncate() ? List.of() : delete(table, change, at);
    }

    private List<Step> create(SchemaChange.Create create, Instant at) {
        TableId id = create.shape().id();
        List<Step> steps = tables.find(id).map(table -> drop(table, at)).orElse(List.of());
        Table created = new Table(create.shape(), settings.naming().replicaOf(id));
        tables.add(created);
        if (!create.empty()) {
            created.recopy("first copy");
        }
        return steps;
    }

    private List<Step> drop(Table table, Instant at) {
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
    private List<Step> retire(Table table, Instant at) {
        List<Step> steps =
                new ArrayList<>(settings.policies().ignoreDropAndTruncate() ? List.of() : reconciler.empty(table, at));
        if (table.shadow() != null) {
            steps.addAll(replica.attic().trash(table.replica(), table.replica()));
            steps.add(replica.ddl().rename(table.destination(), table.replica()));
        }
        return steps;
    }

    private List<Step> rename(Table table, TableId to, Instant at) {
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
        return replica.attic().keep(name);
    }

    private List<Step> alter(Table table, SchemaChange.Alter change) {
        TableShape before = table.shape();
        ReplicaTable actual = table.actual();
        views.requireUnbroken(table.replica(), before, change.shape());
        table.reshape(change.shape());
        boolean partlyOwed = table.debts().list().stream().anyMatch(debt -> !(debt.scope() instanceof Debt.Whole));
        if (!Alters.keepsNames(change) || (partlyOwed && !change.shape().names().containsAll(before.names()))) {
            distrustReads(table, "its columns changed while it was being read");
        }
        List<Step> steps = actual == null
                ? List.of()
                : reconciler.adopt(table, replica.planner().alter(before, change, actual));
        if (reconciler.overlaps(table) && !table.debts().isEmpty()) {
            table.unfill(Alters.changed(change));
        }
        return steps;
    }

    private List<Step> delete(Table table, SchemaChange change, Instant at) {
        if (!table.debts().isEmpty()) {
            // A copy may have read rows that came after the deletion, and this takes them away again.
            table.recopy(table.debts().first().reason());
        }
        ReplicaTable actual = table.actual();
        if (actual == null) {
            return List.of();
        }
        if (change instanceof SchemaChange.DeleteRange range) {
            Target target = new Target(table.shape(), actual, replica.dialect(), null);
            if (!target.orders(range.column())) {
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
    private void distrustReads(Table table, String reason) {
        if (!table.debts().isEmpty()) {
            table.recopy(table.debts().first().reason());
        } else if (table.readAheadOf(marks.delivered())) {
            table.recopy(reason);
        }
    }

    static TableId subject(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            return create.shape().id();
        } else if (change instanceof SchemaChange.Drop drop) {
            return drop.table();
        } else if (change instanceof SchemaChange.Rename rename) {
            return rename.from();
        } else if (change instanceof SchemaChange.Truncate truncate) {
            return truncate.table();
        } else if (change instanceof SchemaChange.DeleteRange range) {
            return range.table();
        } else if (change instanceof SchemaChange.Alter alter) {
            return alter.shape().id();
        }
        return ((Change.Owe) change).table();
    }
}
