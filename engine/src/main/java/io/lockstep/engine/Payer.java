package io.lockstep.engine;

import io.lockstep.model.Problem;
import io.lockstep.store.Debt;
import io.lockstep.writer.KeylessOverlap;
import io.lockstep.writer.Rejected;
import io.lockstep.writer.Unfit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Begins each table's debts when they may be paid, and sees them through. */
final class Payer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Payer.class);

    /** A table that is owed again and again is being copied for a fifth of the time at most. */
    private static final int REST_FACTOR = 4;

    private static final Duration LEAST_REST = Duration.ofSeconds(1);

    private final Tables tables;
    private final Reconciler reconciler;
    private final KeylessStream keyless;
    private final Checkpointer checkpointer;
    private final Marks marks;
    private final VersionSequencer versions;
    private final Board board;
    private final Copy.Means means;
    private final int mostLoading;
    private final Pace reports = new Pace(Duration.ofSeconds(10), 0);

    Payer(
            Tables tables,
            Reconciler reconciler,
            KeylessStream keyless,
            Checkpointer checkpointer,
            Marks marks,
            VersionSequencer versions,
            Board board,
            Copy.Means means,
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
    boolean advance() {
        List<Table> owing =
                tables.all().stream().filter(table -> !table.debts().isEmpty()).toList();
        long room = mostLoading - owing.stream().filter(Table::loading).count();
        List<Waiters> paid = new ArrayList<>();
        for (Table table : owing) {
            try {
                Copy copy = table.copy();
                if (copy != null) {
                    advance(table, copy).ifPresent(paid::add);
                } else if (table.payable(marks) && room-- > 0) {
                    begin(table);
                }
            } catch (Unfit unfit) {
                reconciler.widen(table, unfit);
            } catch (Problem.ShapeMoved ahead) {
                LOG.debug("{} has changed since the stream's position", table.id(), ahead);
                table.stopCopy();
                table.rest(Duration.ZERO);
            }
        }
        if (!paid.isEmpty()) {
            checkpointer.save();
            board.tables(tables.report());
            paid.forEach(Waiters::succeed);
        }
        reports.runIfDue(() -> owing.forEach(Payer::report));
        return !owing.isEmpty();
    }

    /** Stops the copies and keeps their progress. */
    void stop() {
        tables.all().forEach(Table::stopCopy);
    }

    @Override
    public void close() {
        RuntimeException stopped = new Problem.Outage(
                "The pipeline stopped before the copy was done. It goes on with it when it runs again.", null);
        for (Table table : tables.all()) {
            table.debts().waiters().fail(stopped);
            Optional.ofNullable(table.copy()).ifPresent(Copy::abandon);
        }
    }

    private void begin(Table table) {
        Debt debt = table.debts().first();
        Debt.Progress progress = debt.progress();
        if (table.shape().keyless()) {
            keyless.prepareCopy(table);
        } else if (!(debt.scope() instanceof Debt.Whole)) {
            // Its look-up must see every older row.
            checkpointer.drain();
        }
        if (progress == null || table.shape().keyless()) {
            progress = new Debt.Progress(versions.next(), versions.next(), null, 0);
        }
        if (reconciler.overlaps(table)) {
            // Saved before the first row, so that a crash leaves none unaccounted for.
            table.overlap(progress.version(), table.overlap().unfilled());
            checkpointer.save();
        }
        table.begin(new Copy(means, table.target(), debt.scope(), progress, board.copyCounter(table.id())));
        table.debts().progress(progress);
    }

    private Optional<Waiters> advance(Table table, Copy copy) {
        Debt debt = table.debts().first();
        table.debts().progress(copy.progress());
        try {
            if (!copy.advance(marks)) {
                return Optional.empty();
            }
        } catch (Problem.Refusal | Problem.Halt | Rejected refused) {
            if (!(debt.scope() instanceof Debt.Where)) {
                throw refused;
            }
            String problem = "The resync of " + table.id() + " was given up. Its condition must be valid SQL on both"
                    + " the source and ClickHouse. " + refused.getMessage();
            board.warn(problem);
            Waiters waiters = table.endCopy();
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
        Waiters paid = table.endCopy();
        if (table.shadow() != null) {
            reconciler.exchange(table, copy.progress().version());
        }
        if (debt.scope() instanceof Debt.Whole) {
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

    private static void report(Table table) {
        Copy copy = table.copy();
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
