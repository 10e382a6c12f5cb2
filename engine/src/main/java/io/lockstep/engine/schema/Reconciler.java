package io.lockstep.engine.schema;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.engine.table.Replica;
import io.lockstep.engine.task.TaskGroup;
import io.lockstep.model.Problem;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.plan.Adoption;
import io.lockstep.writer.plan.ConfiguredKeys;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ShapingComment;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.UnfitValue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes replica tables match their source's schema: creates, adopts, corrects, widens and rebuilds them. */
public record Reconciler(
        Policies policies,
        Retention retention,
        Inheritance inheritance,
        MissedAlters missed,
        Replica replica,
        CapturedTables tables,
        Isolation isolation,
        ChunkWriter writer,
        Checkpointer checkpointer,
        Journal journal,
        VersionSequencer versions,
        StatusTracker status) {
    /** A CREATE mostly waits for ClickHouse's disk, and there may be thousands. */
    private static final int CREATORS = 4;

    /** Afterwards each of these tables exists, suits its source and takes rows, or else is suspended. */
    public void reconcile(Collection<CapturedTable> chosen) {
        Map<TableId, Supplier<ReplicaTable>> found = describe(chosen);
        List<Step> steps = new ArrayList<>();
        List<CapturedTable> changed = new ArrayList<>();
        List<CapturedTable> resumed = new ArrayList<>();
        for (CapturedTable table : chosen) {
            Supplier<ReplicaTable> actual = found.get(table.destination());
            if (!table.suspended() && isBoundTo(table, actual)) {
                continue;
            }
            quiesce(table);
            boolean resumes = table.suspended();
            if (resumes) {
                table.resume();
                resumed.add(table);
            }
            isolation.attempt(table, () -> steps.addAll(plan(table, actual, resumes)));
            changed.add(table);
        }
        if (!changed.isEmpty()) {
            journal.run(steps);
            List<CapturedTable> missing = changed.stream()
                    .filter(table -> table.actual() == null && !table.suspended())
                    .toList();
            create(missing);
            bind(changed, steps.isEmpty() && missing.isEmpty() ? found : Map.of());
        }
        resumed.forEach(table -> isolation.attempt(table, () -> applyConfiguredKeys(table)));
    }

    /** Stops the backfills of suspended tables, and tries those again whose wait is over. */
    public void resumeSuspended() {
        List<CapturedTable> suspended =
                tables.all().stream().filter(CapturedTable::suspended).toList();
        suspended.stream().filter(CapturedTable::backfillRunning).forEach(CapturedTable::stopBackfill);
        reconcile(suspended.stream().filter(table -> table.health().retryDue()).toList());
    }

    /** Takes a table that another tool has filled as complete, unless its definition cannot be right. */
    public void trust(CapturedTable table, Supplier<ReplicaTable> found) {
        isolation.attempt(table, () -> {
            tables.requireUnshared(table.id(), table.replica());
            ReplicaTable actual = found.get();
            if (planAdoption(table, actual, null) instanceof Plan.InPlace) {
                expect(table, actual);
            }
        });
    }

    /** Makes sure that new rows replace whatever others have written to these tables. */
    public void supersedeForeignRows(List<CapturedTable> chosen) {
        reconcile(chosen);
        for (CapturedTable table : chosen) {
            isolation.attempt(table, () -> {
                Plan plan = planAdoption(table, table.target().table(), null);
                if (plan instanceof Plan.Rebuild) {
                    quiesce(table);
                    run(table, prepare(table, plan));
                }
            });
        }
    }

    /** Begins to rebuild a table that lacks the configured sorting or partition key. */
    public void applyConfiguredKeys(CapturedTable table) {
        new ConfiguredKeys(replica.clickHouse(), replica.dialect())
                .plan(table.schema(), table.target().table())
                .ifPresent(plan -> {
                    status.warn("Rebuilding " + table.replica() + ": " + plan.reason() + ".");
                    quiesce(table);
                    isolation.attempt(table, () -> run(table, prepare(table, plan)));
                });
    }

    /** Records a plan's outcome in the table, and returns the steps to journal. */
    List<Step> prepare(CapturedTable table, Plan plan) {
        if (plan instanceof Plan.InPlace inPlace) {
            backfillReason(plan).ifPresent(reason -> markUnfilled(table, inPlace.result()));
            expect(table, inPlace.result());
            backfillReason(plan).ifPresent(table::recopy);
            return inPlace.steps();
        }
        Plan.Rebuild rebuild = (Plan.Rebuild) plan;
        markUnfilled(table, rebuild.design());
        TableId abandoned = table.shadow();
        table.recopy(rebuild.reason());
        List<Step> steps = new ArrayList<>(shadow(table, rebuild));
        if (abandoned != null) {
            steps.add(replica.ddl().drop(abandoned));
        }
        return steps;
    }

    /** Makes room for a value, or halts, as {@code on.unfit.value} says. */
    public void widen(CapturedTable table, UnfitValue unfit) {
        quiesce(table);
        if (policies.onUnfitValue() == Policies.OnUnfitValue.HALT) {
            throw new Problem.Halt(
                    unfit.getMessage() + ". Set on.unfit.value to widen or nearest, or give the column"
                            + " a wider type in ClickHouse.",
                    unfit);
        }
        ReplicaTable before = table.target().table();
        run(table, prepare(table, replica.planner().widen(table.schema(), before, unfit)));
        ReplicaTable after = table.target().table();
        if (after.columns().equals(before.columns())) {
            throw new Problem.Halt(unfit.getMessage() + ", and no wider type is known. Set on.unfit.value: nearest.");
        }
        ReplicaColumn widened = after.column(unfit.column().name()).orElseThrow();
        status.widened(unfit, widened.type());
    }

    /** Sends a keyless table's rows to a shadow table from now on, which is empty but for rows that must be kept. */
    public void openShadow(CapturedTable table, boolean keepRows) {
        writer.drain();
        if (table.shadow() == null) {
            ReplicaTable live = table.target().table();
            run(table, shadow(table, replica.planner().rebuild(table.schema(), live, "")));
        }
        if (!keepRows) {
            retention.empty(table, Instant.now()).forEach(step -> step.run(replica.clickHouse()));
        }
    }

    /** Puts a shadow table in its live table's place, once a backfill has filled it. */
    public void exchange(CapturedTable table) {
        writer.drain();
        new ShadowExchange(replica, retention, journal, versions)
                .run(table, table.target().table());
        bind(List.of(table), Map.of());
    }

    private static boolean isBoundTo(CapturedTable table, @Nullable Supplier<ReplicaTable> found) {
        try {
            return table.bound() && found != null && table.target().table().equals(found.get());
        } catch (Problem.Halt | Problem.Refusal notOurs) {
            return false;
        }
    }

    /** Leaves {@code table.actual()} null if it is missing, or is none that Lockstep may touch. */
    private List<Step> plan(CapturedTable table, @Nullable Supplier<ReplicaTable> found, boolean resumes) {
        TableId destination = table.destination();
        ReplicaTable.Fingerprint known = table.fingerprint();
        if (isolation.dropsChanges()) {
            // Should the name prove to be another's, later DDL must leave that table alone.
            table.expect(null, null);
        }
        if (known == null) {
            tables.requireUnshared(table.id(), table.replica());
        }
        ReplicaTable actual = found == null ? null : found.get();
        if (actual == null && known != null) {
            drifted(table, destination + " is missing in ClickHouse");
            known = null;
            table.expect(null, null);
            actual = replica.describe(table.replica()).orElse(null);
        }
        if (actual == null) {
            return List.of();
        }
        isolation.leftovers().requireNone(actual);
        table.expect(actual, known);
        List<Step> steps = new ArrayList<>();
        Optional<Plan> alter = resumes ? missed.plan(table, actual) : Optional.empty();
        alter.ifPresent(plan -> steps.addAll(prepare(table, plan)));
        if (resumes && table.shadow() != null) {
            // The live table has missed changes, and its columns may not mean what their names do now.
            table.live().stop();
        }
        ReplicaTable altered = requireNonNull(table.actual());
        steps.addAll(correct(table, altered, altered.name().equals(actual.name()) ? known : table.fingerprint()));
        return owned(table, steps);
    }

    private List<Step> correct(CapturedTable table, ReplicaTable actual, ReplicaTable.@Nullable Fingerprint known) {
        if (known == null && !table.needsBackfill() && !policies.ignoreDropAndTruncate()) {
            table.recopy("ClickHouse had a table of this name already");
        }
        Plan plan = planAdoption(table, actual, known);
        backfillReason(plan).ifPresent(reason -> drifted(table, reason));
        expect(table, actual);
        List<Step> steps = new ArrayList<>(replica.ownership().claim(actual));
        steps.addAll(prepare(table, plan));
        Shaping earlier = ShapingComment.read(actual, table.schema());
        if (known == null && !earlier.equals(table.schema().shaping())) {
            steps.addAll(
                    prepare(table, replica.planner().shape(table.schema(), earlier, requireNonNull(table.actual()))));
        }
        steps.addAll(prepare(table, replica.planner().aliases(table.schema(), requireNonNull(table.actual()))));
        return steps;
    }

    private Plan planAdoption(CapturedTable table, ReplicaTable actual, ReplicaTable.@Nullable Fingerprint known) {
        return new Adoption(replica.planner(), replica.catalog())
                .plan(table.schema(), actual, known, versions::raiseAbove);
    }

    private static void markUnfilled(CapturedTable table, ReplicaTable next) {
        ReplicaTable old = table.actual();
        table.markUnfilled(table.schema().names().stream()
                .filter(name -> old == null || !old.column(name).equals(next.column(name)))
                .toList());
    }

    private void drifted(CapturedTable table, String reason) {
        status.warn("Correcting " + table.replica() + " and copying it again: " + reason + ".");
        table.recopy(reason);
    }

    /** Creates a shadow table before any state names it, since the state lacks its design. Returns the steps to journal. */
    private List<Step> shadow(CapturedTable table, Plan.Rebuild plan) {
        ReplicaTable old = table.actual();
        if (old == null) {
            createShadow(table, plan.design());
            return List.of();
        }
        return inheritance.carryOver(table, old, plan, retention.keepsRows(), design -> createShadow(table, design));
    }

    private ReplicaTable createShadow(CapturedTable table, ReplicaTable design) {
        TableId name = replica.trash().newShadow(table.replica());
        replica.create(design.named(name));
        ReplicaTable created = replica.describe(name).orElseThrow();
        expect(table, created);
        return created;
    }

    /** Needs no journal: a table that is missing at the next start is created then. */
    private void create(List<CapturedTable> missing) {
        Map<CapturedTable, RuntimeException> refused = new ConcurrentHashMap<>();
        Set<String> databases = new HashSet<>();
        ExecutorService creators = Executors.newFixedThreadPool(CREATORS, Threads.named("create"));
        try {
            TaskGroup tasks = new TaskGroup(creators);
            for (CapturedTable table : missing) {
                String database = table.replica().namespace();
                Step createDatabase = replica.ddl().createDatabase(database);
                if (databases.contains(database)
                        || isolation.attempt(table, () -> createDatabase.run(replica.clickHouse()))) {
                    databases.add(database);
                    tasks.submit(() -> {
                        try {
                            inheritance.create(table);
                        } catch (Problem.Halt | Problem.Refusal | StatementRejected failure) {
                            refused.put(table, failure);
                        }
                    });
                }
            }
            tasks.await();
            tasks.rethrow();
        } finally {
            creators.shutdownNow();
        }
        refused.forEach(isolation::suspend);
    }

    /** Throws if the table is suspended afterwards, since the caller would go on to write to it. */
    private void run(CapturedTable table, List<Step> steps) {
        journal.run(owned(table, steps));
        bind(List.of(table), Map.of());
        if (table.suspended()) {
            throw Isolation.refusal(table);
        }
    }

    private void bind(List<CapturedTable> changed, Map<TableId, Supplier<ReplicaTable>> known) {
        boolean current = changed.stream().allMatch(table -> known.containsKey(table.destination()));
        Map<TableId, Supplier<ReplicaTable>> found = current ? known : describe(changed);
        changed.forEach(table -> isolation.attempt(table, () -> bind(table, found.get(table.destination()))));
        checkpointer.save();
    }

    private void bind(CapturedTable table, @Nullable Supplier<ReplicaTable> found) {
        ReplicaTable actual = found == null ? null : found.get();
        if (actual == null || !TargetTable.hasColumns(table.schema(), actual, replica.dialect())) {
            throw new Problem.Outage(
                    table.destination() + " or one of its columns vanished from ClickHouse just now.", null);
        }
        expect(table, actual);
        Consumer<UnfitValue> clamped =
                policies.onUnfitValue() == Policies.OnUnfitValue.NEAREST ? status::clamped : null;
        TargetTable target = new TargetTable(table.schema(), actual, replica.dialect(), clamped);
        table.bind(target, writer.buffer(target, status.streamCounter(table.id()), isolation.refusals(table, actual)));
    }

    /** Marks steps that can be left out if the table is suspended. */
    static List<Step> owned(CapturedTable table, List<Step> steps) {
        return steps.stream().map(step -> step.of(table.id())).toList();
    }

    private void quiesce(CapturedTable table) {
        writer.drain();
        table.stopBackfill();
    }

    private void expect(CapturedTable table, ReplicaTable destination) {
        table.expect(destination, fingerprint(destination));
    }

    private ReplicaTable.Fingerprint fingerprint(ReplicaTable table) {
        return table.fingerprint(replica.dialect().layout().binary());
    }

    private Map<TableId, Supplier<ReplicaTable>> describe(Collection<CapturedTable> chosen) {
        return replica.find(chosen.stream().map(CapturedTable::destination).toList());
    }

    private static Optional<String> backfillReason(Plan plan) {
        return plan instanceof Plan.InPlace inPlace
                ? Optional.of(String.join("; ", inPlace.backfillReasons())).filter(text -> !text.isEmpty())
                : Optional.of(((Plan.Rebuild) plan).reason());
    }
}
