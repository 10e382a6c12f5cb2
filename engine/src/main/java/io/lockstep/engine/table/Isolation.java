package io.lockstep.engine.table;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableId;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouseErrors;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.client.TimedAlter;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.plan.UnseenRows;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.UnfitValue;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a table's failure from stopping the others, by setting the table aside. If only its backfill has failed, that
 * waits. Otherwise the table is suspended: its changes are dropped, and a backfill makes up for them once it resumes.
 * Failures that concern the whole pipeline are thrown on.
 */
public final class Isolation {
    /** The reason of the backfill that makes up for dropped changes. */
    static final String REASON = "it was set aside";

    private final boolean dropsChanges;
    private final boolean haltsOnUnfit;
    private final Replica replica;
    private final OffsetStore store;
    private final ChunkWriter writer;
    private final Runnable logIn;
    private final RepeatedOutages outages;
    private final Leftovers leftovers;
    private final StatusTracker status;

    /** {@code logIn} opens a new connection to the source, and throws if that is refused for every table. */
    public Isolation(
            Settings settings,
            Replica replica,
            OffsetStore store,
            ChunkWriter writer,
            Runnable logIn,
            RepeatedOutages outages,
            StatusTracker status) {
        this.dropsChanges = !settings.keepsPastRows();
        this.haltsOnUnfit = settings.policies().onUnfitValue() == Policies.OnUnfitValue.HALT;
        this.replica = replica;
        this.store = store;
        this.writer = writer;
        this.logIn = logIn;
        this.outages = outages;
        this.leftovers = new Leftovers(replica, store, status);
        this.status = status;
    }

    /** False where the replica keeps rows that the source no longer has, since no backfill could bring those. */
    public boolean dropsChanges() {
        return dropsChanges;
    }

    /** Does work on a table unless it is suspended, and suspends it if that fails. Returns whether it is not suspended. */
    public boolean attempt(CapturedTable table, Runnable work) {
        try {
            if (!table.suspended()) {
                work.run();
            }
        } catch (RuntimeException failure) {
            // A journal that was cut short has steps that are no single table's, and only a new run resumes them.
            if (!store.journal().isEmpty()) {
                throw failure;
            }
            // If it was suspended during the work, that is the cause to show.
            if (!table.suspended() || !isOwn(table, failure)) {
                suspend(table, failure);
            }
        }
        return !table.suspended();
    }

    /** The mark is saved with the next checkpoint, so no later than the position that passes a dropped change. */
    public void suspend(CapturedTable table, RuntimeException failure) {
        // What a table keeps begins with its first copy.
        boolean notBegun = table.needsBackfill() && table.fingerprint() == null && table.actual() == null;
        if (!(dropsChanges || notBegun) || !isOwn(table, failure)) {
            throw failure;
        }
        setAside(table, failure, true);
    }

    /** The source drops the table's changes. Where a halt would not save those, the table still follows its DDL. */
    public void cannotFollow(CapturedTable table, Change.TableFailure failure) {
        Problem.Halt cause = new Problem.Halt(failure.cause());
        if (dropsChanges || failure.deliverable()) {
            suspend(table, cause);
        } else {
            table.recopy(REASON);
            setAside(table, cause, false);
        }
    }

    /** A running backfill that fails keeps its progress, and the stream goes on writing to its table. */
    public void backfillFailed(CapturedTable table, RuntimeException failure) {
        boolean inView = ClickHouseErrors.arisesInView(failure);
        BackfillRequest.Progress progress =
                table.backfillRunning() ? table.backfillRequests().get(0).progress() : null;
        boolean waits =
                dropsChanges ? progress != null && table.mode().copiesInParts() : !inView && takesChanges(table);
        if (!waits || !table.bound()) {
            attempt(table, () -> {
                throw failure;
            });
        } else {
            postpone(table, failure);
        }
        if (inView && progress != null) {
            table.health().addUnseen(new UnseenRows(progress.sweep(), progress.version()));
        }
    }

    /** Before a backfill ends, shows materialized views the rows on which one had failed. False if it fails again. */
    public boolean catchUpViews(CapturedTable table) {
        UnseenRows unseen = table.health().unseen();
        try {
            if (unseen != null && replica.catalog().feedsViews(table.replica())) {
                replica.describe(table.replica())
                        .ifPresent(live -> unseen.show(live).run(replica.clickHouse()));
            }
            return true;
        } catch (RuntimeException failure) {
            postpone(table, failure);
            return false;
        }
    }

    /** Runs a step of the journal, and returns whether it had to suspend the step's table. */
    public boolean run(Step step, @Nullable CapturedTable table) {
        if (!dropsChanges) {
            step.run(replica.clickHouse());
        } else if (table == null) {
            leftovers.run(step);
        } else if (!table.suspended()) {
            try {
                new TimedAlter(replica.clickHouse(), RepeatedOutages.PATIENCE).run(step);
            } catch (RuntimeException failure) {
                suspend(table, failure);
                return true;
            }
        }
        return false;
    }

    public Leftovers leftovers() {
        return leftovers;
    }

    /** A keyless table that is being rebuilt gives its changes to the live table alone until its backfill runs. */
    private static boolean takesChanges(CapturedTable table) {
        return table.needsBackfill()
                && (table.mode() != WriteMode.KEYLESS
                        || table.shadow() == null
                        || table.live().stopped());
    }

    private void postpone(CapturedTable table, RuntimeException failure) {
        if (!store.journal().isEmpty() || !isOwn(table, failure)) {
            throw failure;
        }
        table.stopBackfill();
        setAside(table, failure, false);
    }

    /** What the writer does with a chunk that cannot be inserted into {@code bound}; null if none may be dropped. */
    public ChunkWriter.@Nullable Refusals refusals(CapturedTable table, ReplicaTable bound) {
        return dropsChanges
                ? new TableRefusals(
                        () -> table.health().fault() != null,
                        (failure, rows) -> chunkRefused(table, bound, failure, rows))
                : null;
    }

    private void chunkRefused(CapturedTable table, ReplicaTable bound, RuntimeException failure, UnseenRows rows) {
        boolean inView = ClickHouseErrors.arisesInView(failure);
        if (!inView
                && failure instanceof StatementRejected
                && table.health().fault() == null
                && !replica.describeOwn(bound.name()).equals(Optional.of(bound))) {
            // A new run corrects a table that was changed by hand, and its replay costs less than a backfill.
            throw failure;
        }
        // Where one shard refuses an insert, the others keep their rows, and views get none.
        if (inView || (bound.sharding() != null && bound.name().equals(table.replica()))) {
            table.health().addUnseen(rows);
        }
        setAside(table, failure, true);
    }

    private boolean isOwn(CapturedTable table, RuntimeException failure) {
        // Work on one table also waits for the inserts of others, and saves the state.
        writer.rethrow();
        if (store.failed()) {
            return false;
        }
        if (failure instanceof Problem.Refusal && table.health().fault() == null) {
            logIn.run();
        }
        return failure instanceof Problem.Outage
                ? table.health().fault() != null || outages.lasts(table.id(), System.nanoTime())
                : isRefusal(failure);
    }

    private boolean isRefusal(RuntimeException failure) {
        return failure instanceof StatementRejected
                || failure instanceof Problem.Refusal
                || (failure instanceof Problem.Halt && !(haltsOnUnfit && failure.getCause() instanceof UnfitValue));
    }

    /** Any wait for the writer may lead here, so the table keeps its binding and its running backfill for now. */
    private void setAside(CapturedTable table, RuntimeException failure, boolean suspend) {
        String cause = StatusTracker.withoutQueryId(String.valueOf(failure.getMessage()))
                + (failure instanceof StatementRejected ? " Remove the cause in ClickHouse." : "");
        TableFault fault = new TableFault(kind(failure), cause);
        if (!fault.equals(table.health().fault())) {
            status.setAside(table.id(), cause);
        }
        table.health().fail(fault, suspend);
        if (suspend) {
            table.requestRecurringBackfill(REASON, new BackfillRequest.Whole());
        }
        table.waiters().forEach(waiter -> waiter.completeExceptionally(refusal(table)));
    }

    private static TableFault.Kind kind(RuntimeException failure) {
        if (failure instanceof StatementRejected) {
            return TableFault.Kind.REJECTED;
        } else if (failure instanceof Problem.Refusal) {
            return TableFault.Kind.DENIED;
        }
        return failure instanceof Problem.Outage ? TableFault.Kind.UNAVAILABLE : TableFault.Kind.BLOCKED;
    }

    /** The answer to an operator's request for a table that is set aside. */
    public static Problem.Refusal refusal(CapturedTable table) {
        return refusal(table.id(), requireNonNull(table.health().fault()).message());
    }

    static Problem.Refusal refusal(TableId table, String cause) {
        return new Problem.Refusal(table + " is set aside, and catches up by itself once the cause is gone. " + cause);
    }
}
