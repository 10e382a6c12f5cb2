package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.engine.backfill.ReadConcurrency;
import io.lockstep.engine.backfill.Throttle;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.task.Inbox;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.TableState;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One verification's or repair's access to a running pipeline, from any thread. Where a table changes under it, or the
 * pipeline starts anew, a call throws {@link Problem.SchemaChanged}. Where waiting is no use, it throws a refusal.
 */
public final class VerifySession implements ComparedTables {
    private static final Duration STALL_WAIT = Duration.ofSeconds(60);
    private static final Duration BACKFILL_WAIT = Duration.ofMinutes(2);
    private static final Duration INTERVAL = Duration.ofMillis(5);

    private final Inbox<TableCommands> pipeline;
    private final Supplier<Status> status;
    private final Settings settings;
    private final Source source;
    private volatile boolean stalled;

    /**
     * A table that needed no backfill, as it was then, with the means to read both of its sides.
     *
     * @param generation see {@code CapturedTable.generation}
     */
    public record OpenTable(
            TargetTable target,
            TableReader source,
            ReplicaReader replica,
            Throttle throttle,
            ReadConcurrency concurrency,
            long generation) {
        public TableSchema schema() {
            return target.schema();
        }
    }

    VerifySession(Inbox<TableCommands> pipeline, Supplier<Status> status, Settings settings, Source source) {
        this.pipeline = pipeline;
        this.status = status;
        this.settings = settings;
        this.source = source;
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public List<Source.TableSurvey> survey() {
        return source.survey();
    }

    /** The tables of these names, or all, once the stream has passed this moment. */
    @Override
    public List<TableId> tables(List<String> names) {
        awaitWatermark();
        return ask(run -> run.named(names));
    }

    @Override
    public String whyNotReplicated() {
        return "the table was made on the source, and the log did not say so; 'lockstep restart' takes it up";
    }

    @Override
    public Optional<String> reconcile(TableId id) {
        return ask(run -> run.reconcile(id));
    }

    /** Waits for the table's backfills to end. */
    @Override
    public OpenTable open(TableId id) {
        long deadline = System.nanoTime() + BACKFILL_WAIT.toNanos();
        while (true) {
            boolean late = System.nanoTime() - deadline > 0;
            Optional<OpenTable> table = ask(run -> run.open(id, late));
            if (table.isPresent()) {
                return table.get();
            }
            Threads.sleep(INTERVAL.multipliedBy(10));
        }
    }

    @Override
    public void catchUp(OpenTable table) {
        awaitWatermark();
        requireUnchanged(table);
    }

    /** Waits for the table's backfills, and throws if it was altered, emptied or replaced since it was opened. */
    @Override
    public void requireUnchanged(OpenTable table) {
        TableId id = table.schema().id();
        OpenTable now = open(id);
        if (!now.target().equals(table.target()) || now.generation() != table.generation()) {
            throw new Problem.SchemaChanged(id + " was altered, emptied or copied anew while it was compared.", null);
        }
    }

    /** Shows in the status at once, and is saved with the next checkpoint. */
    @Override
    public void recordResult(TableId id, TableState.LastVerification result) {
        ask(run -> {
            run.find(id).health().verified(result);
            return result;
        });
    }

    @Override
    public void save() {
        ask(run -> {
            run.saveAndReport().run();
            return run;
        });
    }

    /** So many rows were repaired with no verification before. It is saved at once. */
    public void recordRepair(TableId id, long mended) {
        ask(run -> {
            run.find(id).health().recopied(mended);
            run.saveAndReport().run();
            return run;
        });
    }

    /** Has these rows copied from the source again, and waits for that. */
    public void backfill(TableId id, BackfillRequest.Scope scope) {
        Threads.await(ask(run -> run.repair(id, scope)));
    }

    /** Waits for as long as the saved position moves. */
    private void awaitWatermark() {
        // A watermark holds within one run, so each new run is asked for its own.
        Map<Watermarks, Long> tokens = new WeakHashMap<>();
        Position position = null;
        long movedAt = System.nanoTime();
        while (!ask(run -> run.passedWatermark(tokens))) {
            Threads.sleep(INTERVAL);
            if (System.nanoTime() - movedAt > STALL_WAIT.toNanos()) {
                Position now = status.get().position();
                if (Objects.equals(now, position)) {
                    throw stall();
                }
                position = now;
                movedAt = System.nanoTime();
            }
        }
    }

    /** Once the pipeline has kept one caller waiting too long, the others do not wait as well. */
    private <T> T ask(Function<TableCommands, T> work) {
        if (!stalled) {
            CompletableFuture<T> answer = pipeline.ask(work);
            if (Threads.finishes(answer, STALL_WAIT) || !answer.cancel(false)) {
                return Threads.await(answer);
            }
        }
        throw stall();
    }

    private Problem stall() {
        stalled = true;
        return new Problem.Refusal("The pipeline has not moved for " + STALL_WAIT.toSeconds() + " seconds. "
                + Objects.requireNonNullElse(status.get().error(), "See its status."));
    }
}
