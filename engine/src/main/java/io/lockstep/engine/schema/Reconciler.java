package io.lockstep.engine.schema;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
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
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.RetainedRowsCopier;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ReplicaTable;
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

/** Makes replica tables match their source: creates, adopts, corrects, widens and rebuilds them. */
public final class Reconciler {
    /** A CREATE mostly waits for ClickHouse's disk, and there may be thousands. */
    private static final int CREATORS = 4;

    private final Policies policies;
    private final Replica replica;
    private final ChunkWriter writer;
    private final Journal journal;
    private final VersionSequencer versions;
    private final StatusTracker board;
    private final Inheritance inheritance;

    public Reconciler(
            Policies policies,
            Replica replica,
            ChunkWriter writer,
            Journal journal,
            VersionSequencer versions,
            StatusTracker board,
            Inheritance inheritance) {
        this.policies = policies;
        this.replica = replica;
        this.writer = writer;
        this.journal = journal;
        this.versions = versions;
        this.board = board;
        this.inheritance = inheritance;
    }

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
            if (actual == null && table.seen() != null) {
                contradicted(table, table.destination() + " is missing in ClickHouse");
                table.lose();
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

    /** Takes a table that another has filled for whole, unless it cannot be right. */
    public void trust(CapturedTable table, ReplicaTable actual) {
        if (replica.adoption().plan(table.shape(), actual, null, versions::raiseAbove) instanceof Plan.InPlace) {
            table.expect(actual, replica.imprint(actual));
        }
    }

    /** Sees to it that new rows replace whatever others have written to these tables. */
    public void outrank(List<CapturedTable> tables) {
        reconcile(tables);
        for (CapturedTable table : tables) {
            Plan plan = replica.adoption().plan(table.shape(), table.target().table(), null, versions::raiseAbove);
            if (plan instanceof Plan.Rebuild) {
                quiesce(table);
                apply(table, adopt(table, plan));
            }
        }
    }

    /** Notes a plan's outcome in the table, and gives the steps to journal. */
    List<Step> adopt(CapturedTable table, Plan plan) {
        if (overlaps(table) && reason(plan).isPresent()) {
            noteUnfilled(
                    table, plan instanceof Plan.Rebuild rebuild ? rebuild.design() : ((Plan.InPlace) plan).result());
        }
        if (plan instanceof Plan.InPlace inPlace) {
            table.expect(inPlace.result(), replica.imprint(inPlace.result()));
            reason(plan).ifPresent(table::recopy);
            return inPlace.steps();
        }
        TableId abandoned = table.shadow();
        table.recopy(reason(plan).orElseThrow());
        List<Step> steps = new ArrayList<>(shadow(table, (Plan.Rebuild) plan));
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
        apply(table, adopt(table, replica.planner().widen(table.shape(), before, unfit)));
        if (table.target().table().columns().equals(before.columns())) {
            throw new Problem.Halt(unfit.getMessage() + ", and no wider type is known. Set on.unfit.value: nearest.");
        }
        board.warn(unfit.getMessage() + ". It is "
                + table.target()
                        .table()
                        .column(unfit.column().name())
                        .orElseThrow()
                        .type() + " now.");
    }

    /** Sends a keyless table's rows to a shadow from now on, which is empty but for rows that must be kept. */
    public void openShadow(CapturedTable table) {
        writer.drain();
        if (table.shadow() == null) {
            apply(
                    table,
                    shadow(
                            table,
                            replica.planner()
                                    .rebuild(table.shape(), table.target().table(), "")));
        }
        if (!overlaps(table)) {
            empty(table, Instant.now()).forEach(step -> step.run(replica.clickHouse()));
        }
    }

    /** Whether the table's copies go beside its old rows; see {@link KeylessOverlap}. */
    public boolean overlaps(CapturedTable table) {
        return table.shape().keyless() && policies.keepsRows() && !keepsHistory();
    }

    /** The steps that leave the table's destination without rows. One that keeps their history ends them {@code at}. */
    List<Step> empty(CapturedTable table, Instant at) {
        table.emptied();
        if (!keepsHistory()) {
            return List.of(replica.ddl().truncate(table.destination()));
        }
        TargetTable target = new TargetTable(table.shape(), requireNonNull(table.actual()), replica.dialect(), null);
        return replica.rows().sweepSteps(target, ReplicaRows.Filter.ALL, versions.next(), at);
    }

    /** Puts a shadow in its table's place, once a copy has filled it with rows of version {@code copied}. */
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
            boolean refreshed = table.shape().keyless() && live.columns().equals(shadow.columns());
            steps.addAll(
                    refreshed
                            ? List.of(replica.ddl().drop(shadow.name()))
                            : replica.attic().trash(shadow.name(), table.replica()));
            // A history table holds several rows at one version, and the last one written wins.
            if (!keepsHistory()) {
                replica.views().catchUp(live, shadow, copied).ifPresent(steps::add);
            }
        }
        table.expect(shadow.named(table.replica()), replica.imprint(shadow));
        apply(table, steps);
    }

    private List<Step> correct(CapturedTable table, ReplicaTable actual) {
        if (table.seen() == null && table.debts().isEmpty() && !policies.ignoreDropAndTruncate()) {
            table.recopy("ClickHouse had a table of this name already");
        }
        Plan plan = replica.adoption().plan(table.shape(), actual, table.seen(), versions::raiseAbove);
        reason(plan).ifPresent(reason -> contradicted(table, reason));
        table.expect(actual, replica.imprint(actual));
        List<Step> steps = new ArrayList<>(replica.ownership().claim(actual));
        steps.addAll(adopt(table, plan));
        steps.addAll(adopt(table, replica.planner().aliases(table.shape(), requireNonNull(table.actual()))));
        return steps;
    }

    private static void noteUnfilled(CapturedTable table, ReplicaTable next) {
        ReplicaTable old = table.actual();
        table.unfill(table.shape().names().stream()
                .filter(name -> old == null || !old.column(name).equals(next.column(name)))
                .toList());
    }

    private void contradicted(CapturedTable table, String reason) {
        board.warn("Correcting " + table.replica() + " and copying it again: " + reason + ".");
        table.recopy(reason);
    }

    /** Created before any state names it, since the state does not hold its design. Gives the steps to journal. */
    private List<Step> shadow(CapturedTable table, Plan.Rebuild plan) {
        ReplicaTable old = table.actual();
        if (old == null || !(keepsHistory() || policies.keepsRows())) {
            createShadow(table, plan.design());
            return List.of();
        }
        RetainedRowsCopier succession =
                new RetainedRowsCopier(replica.clickHouse(), replica.dialect(), old, table.shape(), plan);
        RetainedRowsCopier.CarryOver carryOver = succession.into(createShadow(table, succession.design()));
        List<Step> steps = new ArrayList<>(carryOver.steps());
        if (!carryOver.complete()) {
            steps.addAll(inheritance.setAside(succession, table.replica()));
        }
        return steps;
    }

    private ReplicaTable createShadow(CapturedTable table, ReplicaTable design) {
        TableId name = replica.attic().newShadow(table.replica());
        replica.create(design.named(name));
        ReplicaTable created = replica.describe(name).orElseThrow();
        table.expect(created, replica.imprint(created));
        return created;
    }

    private boolean keepsHistory() {
        return replica.dialect().layout().historyDays() > 0;
    }

    /** Needs no journal: a table that is missing at the next start is created then. */
    private void create(List<CapturedTable> tables) {
        tables.stream().map(table -> table.replica().namespace()).distinct().forEach(database -> replica.ddl()
                .createDatabase(database)
                .run(replica.clickHouse()));
        ExecutorService creators = Executors.newFixedThreadPool(CREATORS, Threads.named("create"));
        try {
            TaskGroup job = new TaskGroup(creators);
            tables.forEach(table -> job.submit(() -> inheritance.create(table)));
            job.await();
            job.rethrow();
        } finally {
            creators.shutdownNow();
        }
    }

    private void apply(CapturedTable table, List<Step> steps) {
        journal.run(steps);
        bind(List.of(table), Map.of());
    }

    private void bind(List<CapturedTable> tables, Map<TableId, ReplicaTable> known) {
        boolean current = tables.stream().allMatch(table -> known.containsKey(table.destination()));
        Map<TableId, ReplicaTable> found = current ? known : describe(tables);
        Consumer<UnfitValue> clamped = policies.onUnfitValue() == Policies.OnUnfitValue.NEAREST ? board::clamped : null;
        for (CapturedTable table : tables) {
            ReplicaTable actual = found.get(table.destination());
            if (actual == null) {
                throw new Problem.Outage(table.destination() + " vanished from ClickHouse just now.", null);
            }
            table.expect(actual, replica.imprint(actual));
            TargetTable target = new TargetTable(table.shape(), actual, replica.dialect(), clamped);
            table.bind(new CapturedTable.Binding(target, writer.buffer(target, board.streamCounter(table.id()))));
        }
        journal.checkpointer().save();
    }

    private void quiesce(CapturedTable table) {
        writer.drain();
        table.stopCopy();
    }

    private Map<TableId, ReplicaTable> describe(Collection<CapturedTable> tables) {
        return replica.describe(tables.stream().map(CapturedTable::destination).toList());
    }

    /** Why the plan needs a copy, if it does. */
    private static Optional<String> reason(Plan plan) {
        return plan instanceof Plan.InPlace inPlace
                ? Optional.of(String.join("; ", inPlace.backfillReasons())).filter(text -> !text.isEmpty())
                : Optional.of(((Plan.Rebuild) plan).reason());
    }
}
