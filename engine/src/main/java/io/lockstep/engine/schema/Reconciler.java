package io.lockstep.engine.schema;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.Replica;
import io.lockstep.engine.task.TaskGroup;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.plan.Adoption;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.RetainedRowsCopier;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.UnfitValue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes replica tables match their source's schema: creates, adopts, corrects, widens and rebuilds them. */
public record Reconciler(
        Policies policies,
        Retention retention,
        Inheritance inheritance,
        Replica replica,
        ChunkWriter writer,
        Checkpointer checkpointer,
        Journal journal,
        VersionSequencer versions,
        StatusTracker status) {
    /** A CREATE mostly waits for ClickHouse's disk, and there may be thousands. */
    private static final int CREATORS = 4;

    /** Afterwards each of these tables exists, suits its source and takes rows. */
    public void reconcile(Collection<CapturedTable> tables) {
        Map<TableId, ReplicaTable> found = describe(tables);
        List<Step> steps = new ArrayList<>();
        List<CapturedTable> missing = new ArrayList<>();
        List<CapturedTable> changed = new ArrayList<>();
        for (CapturedTable table : tables) {
            ReplicaTable actual = found.get(table.destination());
            if (table.bound() && table.target().table().equals(actual)) {
                continue;
            }
            quiesce(table);
            if (actual == null && table.fingerprint() != null) {
                drifted(table, table.destination() + " is missing in ClickHouse");
                table.expect(null, null);
                actual = replica.describe(table.destination()).orElse(null);
            }
            if (actual == null) {
                missing.add(table);
            } else {
                steps.addAll(correct(table, actual));
            }
            changed.add(table);
        }
        if (!changed.isEmpty()) {
            journal.run(steps);
            create(missing);
            bind(changed, steps.isEmpty() && missing.isEmpty() ? found : Map.of());
        }
    }

    /** Takes a table that another tool has filled as complete, unless its definition cannot be right. */
    public void trust(CapturedTable table, ReplicaTable actual) {
        if (planAdoption(table, actual, null) instanceof Plan.InPlace) {
            expect(table, actual);
        }
    }

    /** Makes sure that new rows replace whatever others have written to these tables. */
    public void supersedeForeignRows(List<CapturedTable> tables) {
        reconcile(tables);
        for (CapturedTable table : tables) {
            Plan plan = planAdoption(table, table.target().table(), null);
            if (plan instanceof Plan.Rebuild) {
                quiesce(table);
                run(table, prepare(table, plan));
            }
        }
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
            throw new Problem.Halt(unfit.getMessage() + ". Set on.unfit.value to widen or nearest, or give the column"
                    + " a wider type in ClickHouse.");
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

    /** Puts a shadow table in its live table's place, once a backfill has filled it with rows of version {@code copied}. */
    public void exchange(CapturedTable table, long copied) {
        writer.drain();
        ReplicaTable shadow = table.target().table();
        ReplicaTable live = replica.describe(table.replica()).orElse(null);
        List<Step> steps = new ArrayList<>();
        if (live == null) {
            steps.add(replica.ddl().createDatabase(table.replica().namespace()));
            steps.add(replica.ddl().rename(shadow.name(), table.replica()));
        } else {
            steps.add(replica.ddl().exchange(table.replica(), shadow));
            // A keyless table is copied this way every time, and would fill the trash with itself.
            if (!table.mode().copiesInParts() && live.columns().equals(shadow.columns())) {
                steps.add(replica.ddl().drop(shadow.name()));
            } else {
                steps.addAll(replica.trash().trash(shadow.name(), table.replica()));
            }
            retention.catchUpViews(live, shadow, copied).ifPresent(steps::add);
        }
        table.expect(shadow.named(table.replica()), fingerprint(shadow));
        run(table, steps);
    }

    private List<Step> correct(CapturedTable table, ReplicaTable actual) {
        if (table.fingerprint() == null && !table.needsBackfill() && !policies.ignoreDropAndTruncate()) {
            table.recopy("ClickHouse had a table of this name already");
        }
        Plan plan = planAdoption(table, actual, table.fingerprint());
        backfillReason(plan).ifPresent(reason -> drifted(table, reason));
        expect(table, actual);
        List<Step> steps = new ArrayList<>(replica.ownership().claim(actual));
        steps.addAll(prepare(table, plan));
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
        if (old == null || !retention.keepsRows()) {
            createShadow(table, plan.design());
            return List.of();
        }
        RetainedRowsCopier copier =
                new RetainedRowsCopier(replica.clickHouse(), replica.dialect(), old, table.schema(), plan);
        RetainedRowsCopier.CarryOver carryOver = copier.into(createShadow(table, copier.design()));
        List<Step> steps = new ArrayList<>(carryOver.steps());
        if (!carryOver.complete()) {
            steps.addAll(inheritance.setAside(copier, table.replica()));
        }
        return steps;
    }

    private ReplicaTable createShadow(CapturedTable table, ReplicaTable design) {
        TableId name = replica.trash().newShadow(table.replica());
        replica.create(design.named(name));
        ReplicaTable created = replica.describe(name).orElseThrow();
        expect(table, created);
        return created;
    }

    /** Needs no journal: a table that is missing at the next start is created then. */
    private void create(List<CapturedTable> tables) {
        tables.stream().map(table -> table.replica().namespace()).distinct().forEach(database -> replica.ddl()
                .createDatabase(database)
                .run(replica.clickHouse()));
        ExecutorService creators = Executors.newFixedThreadPool(CREATORS, Threads.named("create"));
        try {
            TaskGroup tasks = new TaskGroup(creators);
            tables.forEach(table -> tasks.submit(() -> inheritance.create(table)));
            tasks.await();
            tasks.rethrow();
        } finally {
            creators.shutdownNow();
        }
    }

    private void run(CapturedTable table, List<Step> steps) {
        journal.run(steps);
        bind(List.of(table), Map.of());
    }

    private void bind(List<CapturedTable> tables, Map<TableId, ReplicaTable> known) {
        boolean current = tables.stream().allMatch(table -> known.containsKey(table.destination()));
        Map<TableId, ReplicaTable> found = current ? known : describe(tables);
        Consumer<UnfitValue> clamped =
                policies.onUnfitValue() == Policies.OnUnfitValue.NEAREST ? status::clamped : null;
        for (CapturedTable table : tables) {
            ReplicaTable actual = found.get(table.destination());
            if (actual == null) {
                throw new Problem.Outage(table.destination() + " vanished from ClickHouse just now.", null);
            }
            expect(table, actual);
            TargetTable target = new TargetTable(table.schema(), actual, replica.dialect(), clamped);
            table.bind(target, writer.buffer(target, status.streamCounter(table.id())));
        }
        checkpointer.save();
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

    private Map<TableId, ReplicaTable> describe(Collection<CapturedTable> tables) {
        return replica.describe(tables.stream().map(CapturedTable::destination).toList());
    }

    private static Optional<String> backfillReason(Plan plan) {
        return plan instanceof Plan.InPlace inPlace
                ? Optional.of(String.join("; ", inPlace.backfillReasons())).filter(text -> !text.isEmpty())
                : Optional.of(((Plan.Rebuild) plan).reason());
    }
}
