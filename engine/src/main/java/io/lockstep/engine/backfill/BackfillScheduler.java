package io.lockstep.engine.backfill;

import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.stream.KeylessWriter;
import io.lockstep.engine.table.BackfillWaiters;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.task.PeriodicTask;
import io.lockstep.model.Problem;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.rows.KeylessOverlap;
import io.lockstep.writer.type.UnfitValue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Begins each table's debts when they may be paid, and sees them through. */
public final class BackfillScheduler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackfillScheduler.class);

    /** A table that is owed again and again is being copied for a fifth of the time at most. */
    private static final int REST_FACTOR = 4;

    private static final Duration LEAST_REST = Duration.ofSeconds(1);

    private final CapturedTables tables;
    private final Reconciler reconciler;
    private final KeylessWriter keyless;
    private final Checkpointer checkpointer;
    private final Watermarks marks;
    private final VersionSequencer versions;
    private final StatusTracker board;
    private final Backfill.Resources means;
    private final int mostLoading;
    private final PeriodicTask reports = new PeriodicTask(Duration.ofSeconds(10), 0);

    public BackfillScheduler(
            CapturedTables tables,
            Reconciler reconciler,
            KeylessWriter keyless,
            Checkpointer checkpointer,
            Watermarks marks,
            VersionSequencer versions,
            StatusTracker board,
            Backfill.Resources means,
            int mostLoading) {
        this.tables = tables;
        this.reconciler = reconciler;
        this.keyless = keyless;
        this.checkpointer = checkpointer;
        this.marks = marks;
        this.versions = versions;
        this.board = board;
        this.means = means;
        this.mostLoading = mostLoading;
    }

    /** Gives whether any debt is left. */
    public boolean advance() {
        List<CapturedTable> owing =
                tables.all().stream().filter(table -> !table.debts().isEmpty()).toList();
        long room = mostLoading - owing.stream().filter(CapturedTable::loading).count();
        List<BackfillWaiters> paid = new ArrayList<>();
        for (CapturedTable table : owing) {
            try {
                Backfill copy = table.copy();
                if (copy != null) {
                    advance(table, copy).ifPresent(paid::add);
                } else if (table.payable(marks) && room-- > 0) {
                    begin(table);
                }
            } catch (UnfitValue unfit) {
                reconciler.widen(table, unfit);
            } catch (Problem.SchemaChanged ahead) {
                LOG.debug("{} has changed since the stream's position", table.id(), ahead);
                table.stopCopy();
                table.rest(Duration.ZERO);
            }
        }
        if (!paid.isEmpty()) {
            checkpointer.save();
            board.tables(tables.report());
            paid.forEach(BackfillWaiters::succeed);
        }
        reports.runIfDue(() -> owing.forEach(BackfillScheduler::report));
        return !owing.isEmpty();
    }

    /** Stops the copies and keeps their progress. */
    public void stop() {
        tables.all().forEach(CapturedTable::stopCopy);
    }

    @Override
    public void close() {
        RuntimeException stopped = new Problem.Outage(
                "The pipeline stopped before the copy was done. It goes on with it when it runs again.", null);
        for (CapturedTable table : tables.all()) {
            table.debts().waiters().fail(stopped);
            Optional.ofNullable(table.copy()).ifPresent(Backfill::abandon);
        }
    }

    private void begin(CapturedTable table) {
        BackfillRequest debt = table.debts().first();
        BackfillRequest.Progress progress = debt.progress();
        if (table.shape().keyless()) {
            keyless.prepareCopy(table);
        } else if (!(debt.scope() instanceof BackfillRequest.Whole)) {
            // Its look-up must see every older row.
            checkpointer.drain();
        }
        if (progress == null || table.shape().keyless()) {
            progress = new BackfillRequest.Progress(versions.next(), versions.next(), null, 0);
        }
        if (reconciler.overlaps(table)) {
            // Saved before the first row, so that a crash leaves none unaccounted for.
            table.overlap(progress.version(), table.overlap().unfilled());
            checkpointer.save();
        }
        table.begin(new Backfill(means, table.target(), debt.scope(), progress, board.copyCounter(table.id())));
        table.debts().progress(progress);
    }

    private Optional<BackfillWaiters> advance(CapturedTable table, Backfill copy) {
        BackfillRequest debt = table.debts().first();
        table.debts().progress(copy.progress());
        try {
            if (!copy.advance(marks)) {
                return Optional.empty();
            }
        } catch (Problem.Refusal | Problem.Halt | StatementRejected refused) {
            if (!(debt.scope() instanceof BackfillRequest.Where)) {
                throw refused;
            }
            String problem = "The resync of " + table.id() + " was given up. Its condition must be valid SQL on both"
                    + " the source and ClickHouse. " + refused.getMessage();
            board.warn(problem);
            BackfillWaiters waiters = table.endCopy();
            try {
                // Saved before it is reported, or a restart would take it up again.
                checkpointer.save();
                board.tables(tables.report());
            } finally {
                waiters.fail(new Problem.Refusal(problem));
            }
            return Optional.empty();
        }
        if (reconciler.overlaps(table)) {
            keyless.endOverlap(table, KeylessOverlap::finish);
            table.overlap(0, List.of());
        }
        BackfillWaiters paid = table.endCopy();
        if (table.shadow() != null) {
            reconciler.exchange(table, copy.progress().version());
        }
        if (debt.scope() instanceof BackfillRequest.Whole) {
            table.rest(Collections.max(List.of(LEAST_REST, copy.elapsed().multipliedBy(REST_FACTOR))));
            LOG.info(
                    "Copied {}: {} rows in {} s ({})",
                    table.id(),
                    copy.rowsRead(),
                    copy.elapsed().toMillis() / 1000.0,
                    debt.reason());
        }
        return Optional.of(paid);
    }

    private static void report(CapturedTable table) {
        Backfill copy = table.copy();
        if (copy != null && copy.loading() && copy.rowsPerSecond() > 0) {
            LOG.info(
                    "Copying {}: {} of about {} rows, {} a second, about {} s left",
                    table.id(),
                    copy.rowsRead(),
                    copy.rowsEstimated(),
                    copy.rowsPerSecond(),
                    (copy.rowsEstimated() - copy.rowsRead()) / copy.rowsPerSecond());
        }
    }
}
