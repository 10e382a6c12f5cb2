package io.lockstep.engine.backfill;

import static java.util.Objects.requireNonNull;

import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.stream.TableWriter;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.engine.table.UsageLookUp;
import io.lockstep.engine.task.PeriodicTask;
import io.lockstep.model.Problem;
import io.lockstep.model.TableSchema;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.type.UnfitValue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts each table's next backfill once the checkpoint has passed its cause, and sees it through to its end. Backfills
 * are requested with {@link CapturedTable#requestBackfill}.
 */
public final class BackfillScheduler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BackfillScheduler.class);

    /** A table whose backfill is requested again and again is being copied for a fifth of the time at most. */
    private static final int REST_FACTOR = 4;

    private static final Duration LEAST_REST = Duration.ofSeconds(1);

    /** Each may hold a page of rows and a temporary file while it waits for the stream. */
    private static final int MOST_RUNNING = 128;

    private static final int MOST_LOOKED_UP = 512;

    private final CapturedTables tables;
    private final Function<CapturedTable, TableWriter> writers;
    private final Reconciler reconciler;
    private final Isolation isolation;
    private final Checkpointer checkpointer;
    private final Watermarks watermarks;
    private final StatusTracker status;
    private final Backfill.Resources resources;
    private final Runnable drain;
    private final int mostReading;
    private final UsageLookUp usage;

    /** Also those that were stopped, since the next of the same table may go on from there. */
    private final Map<CapturedTable, Backfill> started = new LinkedHashMap<>();

    private final PeriodicTask logging =
            new PeriodicTask(Duration.ofSeconds(10), 0, () -> started.forEach(BackfillScheduler::logProgress));

    private long wereReading;

    public BackfillScheduler(
            CapturedTables tables,
            Function<CapturedTable, TableWriter> writers,
            Reconciler reconciler,
            Checkpointer checkpointer,
            Watermarks watermarks,
            StatusTracker status,
            Backfill.Resources resources,
            Runnable drain,
            int mostReading) {
        this.tables = tables;
        this.writers = writers;
        this.reconciler = reconciler;
        this.isolation = reconciler.isolation();
        this.checkpointer = checkpointer;
        this.watermarks = watermarks;
        this.status = status;
        this.resources = resources;
        this.drain = drain;
        this.mostReading = mostReading;
        this.usage = new UsageLookUp(reconciler.replica().catalog(), status::rowsWritten, System::nanoTime);
    }

    /** Returns whether any table needed a backfill. */
    public boolean advance() {
        for (CapturedTable table : List.copyOf(started.keySet())) {
            if (!table.needsBackfill() || !tables.contains(table)) {
                discard(started.remove(table));
            }
        }
        List<CapturedTable> pending =
                tables.all().stream().filter(CapturedTable::needsBackfill).toList();
        List<List<CompletableFuture<Void>>> finished = advanceOrStart(pending);
        List<CompletableFuture<Void>> waiters =
                finished.stream().flatMap(List::stream).toList();
        if (!waiters.isEmpty() || (!finished.isEmpty() && finished.size() == pending.size())) {
            save();
            waiters.forEach(waiter -> waiter.complete(null));
        } else if (!finished.isEmpty()) {
            // The checkpoint that the other backfills wait for saves these too.
            watermarks.nextUrgent();
        }
        logging.runIfDue();
        return !pending.isEmpty();
    }

    @Override
    public void close() {
        RuntimeException stopped = new Problem.Outage(
                "The pipeline stopped before the copy was done. It goes on with it when it runs again.", null);
        tables.all().stream().flatMap(CapturedTable::waiters).forEach(waiter -> waiter.completeExceptionally(stopped));
        started.values().forEach(Backfill::abandon);
        started.values().forEach(BackfillScheduler::discard);
    }

    /** Returns, for each backfill that has succeeded, those who wait for it. */
    private List<List<CompletableFuture<Void>>> advanceOrStart(List<CapturedTable> pending) {
        List<Backfill> running = pending.stream()
                .filter(CapturedTable::backfillRunning)
                .map(started::get)
                .toList();
        long reading = running.stream().filter(Backfill::reading).count();
        // As in TCP's slow start: each read that has ended since the last round makes room for a further one.
        long ended = Math.max(0, wereReading - reading);
        int free = MOST_RUNNING - running.size();
        List<List<CompletableFuture<Void>>> finished = new ArrayList<>();
        for (CapturedTable table : pending) {
            if (table.backfillRunning()) {
                attempt(table, () -> advance(table, requireNonNull(started.get(table)))
                        .ifPresent(finished::add));
            } else if (free > 0
                    && reading < mostReading + (table.mode().copiesInParts() ? ended : 0)
                    && table.mayStartBackfill(watermarks)) {
                free--;
                reading++;
                attempt(table, () -> start(table));
            }
        }
        wereReading = reading;
        return finished;
    }

    private void attempt(CapturedTable table, Runnable step) {
        try {
            step.run();
        } catch (UnfitValue unfit) {
            isolation.attempt(table, () -> reconciler.widen(table, unfit));
        } catch (KeylessBackfill.MostlyDifferent different) {
            table.stopBackfill();
            started.remove(table);
            isolation.attempt(table, () -> reconciler.openShadow(table, false));
        } catch (Problem.SchemaChanged ahead) {
            LOG.debug("{} has changed since the stream's position", table.id(), ahead);
            table.stopBackfill();
            table.delayNextBackfill(Duration.ZERO);
        } catch (RuntimeException failure) {
            isolation.backfillFailed(table, failure);
        }
    }

    private void start(CapturedTable table) {
        if (!canResume(table)) {
            table.backfillProgress(null);
        }
        BackfillRequest.Progress progress = writers.apply(table)
                .prepareBackfill(table, table.backfillRequests().get(0));
        BackfillRequest request = table.backfillRequests().get(0).at(progress);
        StatusTracker.CopyCounter counter = status.copyCounter(table.id());
        Backfill before = started.remove(table);
        Backfill backfill;
        if (table.mode().copiesInParts()) {
            backfill = new KeyedBackfill(
                    resources,
                    table,
                    usage.of(table, startable()),
                    request,
                    counter,
                    before instanceof KeyedBackfill keyed ? keyed : null);
        } else {
            discard(before);
            // A table that fails again and again must not be read at full speed each time.
            long reached = before == null || table.health().fault() != null ? 0 : before.reached();
            backfill = table.shadow() == null
                    ? new KeylessBackfill(resources, table.target(), request, counter, reached, drain)
                    : new ShadowBackfill(resources, table.target(), request, counter, reached);
        }
        started.put(table, backfill);
        table.startBackfill(backfill);
        table.backfillProgress(request.progress());
    }

    private Stream<CapturedTable> startable() {
        return tables.all().stream()
                .filter(table -> table.needsBackfill() && !table.backfillRunning() && table.bound())
                .filter(table -> table.mayStartBackfill(watermarks))
                .limit(MOST_LOOKED_UP);
    }

    /** After a new scan, the rows before the cursor are looked up by key, which for a masked key reads the whole table. */
    private boolean canResume(CapturedTable table) {
        BackfillRequest.Progress progress = table.backfillRequests().get(0).progress();
        if (progress == null || progress.cursor() == null) {
            return true;
        }
        TableSchema schema = table.schema();
        return resources.source().knowsBound(schema, progress.cursor())
                && (!schema.shaping().masksAny(schema.key())
                        || (started.get(table) instanceof KeyedBackfill before
                                && before.handsOnHashes(progress, table.columnIds())));
    }

    private static void discard(@Nullable Backfill backfill) {
        if (backfill instanceof KeyedBackfill keyed) {
            keyed.discard();
        }
    }

    /** Once it has succeeded, returns those who wait for it. */
    private Optional<List<CompletableFuture<Void>>> advance(CapturedTable table, Backfill backfill) {
        BackfillRequest request = table.backfillRequests().get(0);
        table.backfillProgress(backfill.progress());
        Duration busy = backfill.busy();
        try {
            if (!backfill.advance(watermarks)) {
                return Optional.empty();
            }
        } catch (Problem.Refusal | Problem.Halt | StatementRejected refused) {
            if (!(request.scope() instanceof BackfillRequest.Where)) {
                throw refused;
            }
            giveUp(table, refused);
            return Optional.empty();
        }
        if (!isolation.catchUpViews(table)) {
            return Optional.empty();
        }
        writers.apply(table).finishBackfill(table);
        if (table.shadow() != null) {
            reconciler.exchange(table);
        }
        if (table.suspended() || !table.backfillRunning()) {
            // Readers are no better off than before.
            return Optional.empty();
        }
        List<CompletableFuture<Void>> waiters = table.endBackfill();
        discard(started.remove(table));
        if (request.scope() instanceof BackfillRequest.Whole) {
            Duration took = backfill.elapsed();
            table.delayNextBackfill(Collections.max(List.of(LEAST_REST, busy.multipliedBy(REST_FACTOR))));
            long rows = backfill.status().rowsDone();
            status.copied("Copied %s: %s %s in %s s (%s)"
                    .formatted(
                            table.id(), rows, rows == 1 ? "row" : "rows", took.toMillis() / 1000.0, request.reason()));
            table.health().recopied(Long.MAX_VALUE);
        }
        return Optional.of(waiters);
    }

    private void giveUp(CapturedTable table, RuntimeException refused) {
        String problem = "The resync of " + table.id() + " was given up. Its condition must be valid SQL on both"
                + " the source and ClickHouse. " + refused.getMessage();
        status.warn(problem);
        List<CompletableFuture<Void>> waiters = table.endBackfill();
        try {
            // Saved before it is reported, or a restart would take it up again.
            save();
        } finally {
            waiters.forEach(waiter -> waiter.completeExceptionally(new Problem.Refusal(problem)));
        }
    }

    private void save() {
        checkpointer.save();
        status.tables(tables.status());
    }

    private static void logProgress(CapturedTable table, Backfill backfill) {
        long rate = backfill.rowsPerSecond();
        if (table.backfillRunning() && backfill.reading() && rate > 0) {
            Status.BackfillStatus now = backfill.status();
            LOG.info(
                    "Copying {}: {} of about {} rows, {} a second, about {} s left",
                    table.id(),
                    now.rowsDone(),
                    now.rowsEstimated(),
                    rate,
                    (now.rowsEstimated() - now.rowsDone()) / rate);
        }
    }
}
