package io.lockstep.engine.schema;

import static java.util.stream.Collectors.groupingBy;

import io.lockstep.config.Settings;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Applies the source's schema changes to the replica. Each is a barrier: the writer is drained, the steps are planned
 * and saved with the position past the change, and only then do they run.
 */
public record SchemaFollower(
        Settings settings,
        Retention retention,
        Inheritance inheritance,
        ViewCheck views,
        Replica replica,
        CapturedTables tables,
        Isolation isolation,
        Reconciler reconciler,
        Checkpointer checkpointer,
        Journal journal,
        Watermarks watermarks,
        VersionSequencer versions) {

    /** Works on the tables of this reconciler, and with its means. */
    public SchemaFollower(Settings settings, ViewCheck views, Reconciler reconciler, Watermarks watermarks) {
        this(
                settings,
                reconciler.retention(),
                reconciler.inheritance(),
                views,
                reconciler.replica(),
                reconciler.tables(),
                reconciler.isolation(),
                reconciler,
                reconciler.checkpointer(),
                reconciler.journal(),
                watermarks,
                reconciler.versions());
    }

    /** A table as it was before the barrier. */
    private record Before(
            CapturedTable table,
            TableSchema schema,
            @Nullable ReplicaTable actual) {}

    public void follow(List<SchemaChange> changes, Instant at, Position position, SourceState edits) {
        checkpointer.proposeAndDrain();
        List<CapturedTable> touched = changes.stream()
                .flatMap(change -> tables.find(subject(change)).stream())
                .distinct()
                .toList();
        touched.forEach(CapturedTable::stopBackfill);
        // Suspended tables too: that shows whether they have a replica to rename or drop.
        reconciler.reconcile(touched);
        journal.runAtBarrier(position, edits, () -> plan(changes, touched, at));
        reconciler.reconcile(tables.all().stream()
                .filter(table -> !table.bound() && !table.suspended())
                .toList());
    }

    private List<Step> plan(List<SchemaChange> changes, List<CapturedTable> touched, Instant at) {
        List<Step> steps = new ArrayList<>();
        List<TableId> names = touched.stream().map(CapturedTable::replica).toList();
        Map<TableId, Before> before = new LinkedHashMap<>();
        touched.forEach(table ->
                before.put(table.id(), new Before(table, table.schema(), table.suspended() ? null : table.actual())));
        touched.forEach(CapturedTable::markRewritten);
        BlockedMigrations blocked = new BlockedMigrations(tables, replica.planner(), views);
        for (SchemaChange change : withCutOvers(isolation.dropsChanges() ? blocked.rewrite(changes) : changes)) {
            if (change instanceof SchemaChange.Rename || change instanceof SchemaChange.Drop) {
                // A step names its table as it is named after the barrier.
                TableId next = change instanceof SchemaChange.Rename rename ? rename.to() : null;
                steps.replaceAll(step -> subject(change).equals(step.table()) ? step.of(next) : step);
            }
            steps.addAll(plan(change, at));
        }
        before.values().forEach(old -> steps.addAll(0, handOverRows(old, before)));
        before.values().forEach(old -> steps.addAll(handOverAdditions(old, before)));
        for (CapturedTable table : touched) {
            if (tables.contains(table) && !before.containsKey(table.id())) {
                // Its new name may be that of a table which was dropped earlier.
                inheritance.design(table).ifPresent(design -> steps.addAll(inherit(table, design)));
            }
        }
        names.stream().filter(name -> !tables.writesTo(name)).forEach(views::warnOfLoss);
        return steps;
    }

    /** A table that is replaced by a filled one of its name stays readable, and keeps what the user added to it. */
    private List<SchemaChange> withCutOvers(List<SchemaChange> changes) {
        Map<TableId, List<SchemaChange>> bySubject = changes.stream().collect(groupingBy(SchemaFollower::subject));
        List<SchemaChange> result = new ArrayList<>();
        for (SchemaChange change : changes) {
            TableId id = subject(change);
            List<SchemaChange> all = bySubject.getOrDefault(id, List.of());
            CapturedTable old = tables.find(id).orElse(null);
            boolean cutOver = all.size() == 2
                    && all.get(0) instanceof SchemaChange.Drop
                    && all.get(1) instanceof SchemaChange.Create create
                    && !create.empty();
            if (old == null || !cutOver) {
                result.add(change);
            } else if (change instanceof SchemaChange.Create create) {
                result.add(SchemaDiff.byName(old.schema(), create.schema()));
                result.add(new Change.RequestBackfill(id, "another table took its place"));
            }
        }
        return result;
    }

    /** The table that took this one's name, as in an online migration but not in a swap. */
    private Optional<CapturedTable> heirOf(Before old, Map<TableId, Before> all) {
        boolean staysOrSwaps =
                tables.contains(old.table()) && all.containsKey(old.table().id());
        return tables.find(old.schema().id()).filter(heir -> !staysOrSwaps);
    }

    /** These steps come first, and go by the names from before the barrier. */
    private List<Step> handOverRows(Before old, Map<TableId, Before> all) {
        CapturedTable heir = heirOf(old, all).orElse(null);
        for (Before other : all.values()) {
            if (other.table().equals(heir) && other.actual() != null && old.actual() != null) {
                return retention.handOver(old.actual(), other.schema(), other.actual());
            }
        }
        return List.of();
    }

    /** The user's additions and views stay with the name. */
    private List<Step> handOverAdditions(Before old, Map<TableId, Before> all) {
        CapturedTable heir = heirOf(old, all).orElse(null);
        if (heir == null || old.actual() == null) {
            return List.of();
        }
        views.requireUnbroken(heir.replica(), old.schema(), heir.schema());
        return replica.planner()
                .inheritedDesign(old.schema(), SchemaDiff.byName(old.schema(), heir.schema()), old.actual())
                .map(design -> inherit(heir, design))
                .orElse(List.of());
    }

    private List<Step> inherit(CapturedTable heir, ReplicaTable design) {
        String reason = "it took the place of a table with additions";
        return reconciler.prepare(heir, Inheritance.rebuild(design, heir.schema(), reason));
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
            return Reconciler.owned(table, alter(table, alter));
        } else if (change instanceof Change.RequestBackfill request) {
            table.recopy(request.reason());
            return List.of();
        }
        return settings.policies().ignoreDropAndTruncate()
                ? List.of()
                : Reconciler.owned(table, delete(table, change, at));
    }

    private List<Step> create(SchemaChange.Create create, Instant at) {
        TableId id = create.schema().id();
        List<Step> steps = tables.find(id).map(table -> drop(table, at)).orElse(List.of());
        CapturedTable created = tables.create(create.schema(), settings.naming().replicaOf(id));
        if (!create.empty()) {
            created.recopy("first copy");
        }
        return steps;
    }

    private List<Step> drop(CapturedTable table, Instant at) {
        tables.drop(table, versions.last());
        table.waiters().forEach(waiter -> waiter.complete(null));
        ReplicaTable actual = table.actual();
        return actual == null ? List.of() : retention.drop(table, actual, at);
    }

    private List<Step> rename(CapturedTable table, TableId to, Instant at) {
        TableId from = table.replica();
        // A swap's third name may be that of a table which is none of Lockstep's business.
        TableId name = settings.filter().includes(to)
                ? settings.naming().replicaOf(to)
                : replica.trash().newShadow(from);
        if (!isUsable(table, name)
                || (table.actual() != null && !replica.trash().canMove(from, name))) {
            List<Step> steps = new ArrayList<>(drop(table, at));
            steps.addAll(create(new SchemaChange.Create(table.schema().renamed(to), false), at));
            return steps;
        }
        tables.rename(table, to, name, versions.last());
        distrustReads(table, "it was renamed while it was being read");
        if (table.actual() == null || name.equals(from)) {
            return List.of();
        }
        // A table that outlived its source on purpose has rows that exist nowhere else.
        boolean precious = replica.describe(name).isPresent() && retention.keepsTables();
        List<Step> steps = new ArrayList<>(
                precious
                        ? replica.trash().trashPermanently(name)
                        : replica.trash().trash(name, name));
        steps.add(replica.ddl().createDatabase(name.namespace()).of(to));
        steps.addAll(replica.trash().move(from, name));
        return steps;
    }

    /** If not, the table that gets the name is set aside. */
    private boolean isUsable(CapturedTable table, TableId name) {
        try {
            tables.requireUnshared(table.id(), name);
            replica.describe(name);
            return true;
        } catch (Problem.Halt | Problem.Refusal taken) {
            if (!isolation.dropsChanges()) {
                throw taken;
            }
            return false;
        }
    }

    private List<Step> alter(CapturedTable table, SchemaChange.Alter change) {
        TableSchema before = table.schema();
        ReplicaTable actual = table.actual();
        isolation.attempt(table, () -> views.requireUnbroken(table.replica(), before, change.schema()));
        tables.alter(table, change);
        if (!SchemaDiff.keepsNames(change)) {
            distrustReads(table, "its columns changed while it was being read");
        }
        if (!SchemaDiff.keepsNames(change) || !change.schema().names().containsAll(before.names())) {
            // Such a request names columns.
            table.backfillRequests().stream()
                    .filter(request -> !(request.scope() instanceof BackfillRequest.Whole))
                    .findFirst()
                    .ifPresent(partial -> table.recopy(partial.reason()));
        }
        List<Step> steps = new ArrayList<>();
        if (actual != null) {
            isolation.attempt(
                    table,
                    () -> steps.addAll(
                            reconciler.prepare(table, replica.planner().alter(before, change, actual))));
        }
        if (table.needsBackfill()) {
            table.markUnfilled(SchemaDiff.changed(before, change));
        }
        return steps;
    }

    private List<Step> delete(CapturedTable table, SchemaChange change, Instant at) {
        if (table.needsBackfill()) {
            // A backfill goes by the rows that the replica had when it began.
            table.recopy(table.backfillRequests().get(0).reason());
        }
        ReplicaTable actual = table.actual();
        if (actual == null || table.suspended()) {
            return List.of();
        }
        if (change instanceof SchemaChange.DeleteRange range) {
            TargetTable target = new TargetTable(table.schema(), actual, replica.dialect(), null);
            if (!target.supportsRanges(range.column())) {
                table.recopy("a partition was emptied");
                return List.of();
            }
            return replica.rows().deleteRange(target, range, versions.next(), at);
        }
        return retention.truncate(table, at);
    }

    /**
     * A refetch goes by today's names, which may have meant other things where the stream stood. A backfill needs no such
     * care: what it has read ahead of the stream is not written yet.
     */
    private void distrustReads(CapturedTable table, String reason) {
        if (table.readAheadOf(watermarks.delivered())) {
            table.recopy(reason);
        }
    }

    /** The table that a change is about, by its name before the change. */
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
