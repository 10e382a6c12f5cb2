package io.lockstep.engine;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.engine.backfill.Backfill;
import io.lockstep.engine.backfill.ReadConcurrency;
import io.lockstep.engine.backfill.Throttle;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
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
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One verification's or repair's access to a running pipeline, from any thread. Where a table changes under it, or the
 * pipeline starts anew, a call throws {@link Problem.SchemaChanged}. Where waiting is no use, it throws a refusal.
 */
public final class VerifySession {
    private static final Duration STALL_WAIT = Duration.ofSeconds(60);
    private static final Duration DEBT_WAIT = Duration.ofMinutes(2);
    private static final Duration INTERVAL = Duration.ofMillis(5);

    private final Replicator replicator;
    private final Settings settings;
    private final Source source;
    private volatile boolean stalled;

    /** The parts of a run that an inspection uses, on the pipeline's thread. */
    record Parts(
            CapturedTables tables,
            Watermarks marks,
            Replica replica,
            Reconciler reconciler,
            Backfill.Resources means) {}

    /**
     * A table that was not owed anything, as it was then.
     *
     * @param upheavals see {@link CapturedTable#upheavals}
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

    VerifySession(Replicator replicator, Settings settings, Source source) {
        this.replicator = replicator;
        this.settings = settings;
        this.source = source;
    }

    public Settings settings() {
        return settings;
    }

    /** The tables as the source's own catalog has them now. */
    public List<Source.TableSurvey> survey() {
        return source.survey();
    }

    /** The tables of these names, or all, once the stream has passed this moment. */
    public List<TableId> tables(List<String> names) {
        awaitMark();
        return ask(
                run -> run.tables().named(names).stream().map(CapturedTable::id).toList());
    }

    /** Holds the replica's shape against the source's now. Gives what was wrong, and is being corrected. */
    public Optional<String> reconcile(TableId id) {
        return ask(run -> {
            CapturedTable table = find(run, id);
            List<String> known =
                    table.debts().list().stream().map(BackfillRequest::reason).toList();
            run.reconciler().reconcile(List.of(table));
            return table.debts().list().stream()
                    .map(BackfillRequest::reason)
                    .filter(reason -> !known.contains(reason))
                    .findFirst();
        });
    }

    /** Waits for the table's debts to be paid. */
    public OpenTable open(TableId id) {
        boolean clamps = settings.policies().onUnfitValue() == Policies.OnUnfitValue.NEAREST;
        long deadline = System.nanoTime() + DEBT_WAIT.toNanos();
        while (true) {
            boolean late = System.nanoTime() - deadline > 0;
            Optional<OpenTable> subject = ask(run -> {
                CapturedTable table = find(run, id);
                if (table.debts().isEmpty()) {
                    Replica replica = run.replica();
                    return Optional.of(new OpenTable(
                            table.target(),
                            run.means().source(),
                            new ReplicaReader(replica.clickHouse(), replica.dialect(), table.target(), clamps),
                            run.means().throttle(),
                            run.means().headroom(),
                            table.upheavals()));
                } else if (late) {
                    throw new Problem.Refusal(id + " is still being copied, for "
                            + table.debts().first().reason() + ". Try again when the status shows no debt.");
                }
                return Optional.empty();
            });
            if (subject.isPresent()) {
                return subject.get();
            }
            Threads.sleep(INTERVAL.multipliedBy(10));
        }
    }

    /** Returns once the table's replica holds all that the source has committed by now. */
    public void catchUp(OpenTable subject) {
        awaitMark();
        requireUnchanged(subject);
    }

    /** Waits for the table's debts, and throws if it was altered, emptied or replaced since it was opened. */
    public void requireUnchanged(OpenTable subject) {
        OpenTable now = open(subject.schema().id());
        if (!now.target().equals(subject.target()) || now.generation() != subject.generation()) {
            throw new Problem.SchemaChanged(
                    subject.schema().id() + " was altered, emptied or copied anew while it was compared.", null);
        }
    }

    /** Shows in the status at once, and is saved with the next checkpoint. */
    public void recordResult(TableId id, TableState.LastVerification result) {
        ask(run -> {
            find(run, id).verified(result);
            return result;
        });
    }

    /** Saves what was noted. */
    public void save() {
        call(pipeline -> {
            pipeline.publish();
            return pipeline;
        });
    }

    /** Has these rows copied from the source again, and waits for that. */
    public void backfill(TableId id, BackfillRequest.Scope scope) {
        Threads.await(call(pipeline -> pipeline.owe(List.of(find(pipeline.parts(), id)), "a repair", scope))
                .get(0));
    }

    /** Waits for as long as the saved position moves. */
    private void awaitMark() {
        Mark mark = new Mark();
        Position position = null;
        long movedAt = System.nanoTime();
        while (!ask(run -> mark.passed(run.marks()))) {
            Threads.sleep(INTERVAL);
            if (System.nanoTime() - movedAt > STALL_WAIT.toNanos()) {
                Position now = replicator.status().position();
                if (Objects.equals(now, position)) {
                    throw stall();
                }
                position = now;
                movedAt = System.nanoTime();
            }
        }
    }

    private <T> T ask(Function<Parts, T> question) {
        return call(pipeline -> question.apply(pipeline.parts()));
    }

    /** Once the pipeline has kept one caller waiting too long, the others do not wait as well. */
    private <T> T call(Function<Pipeline, T> work) {
        if (!stalled) {
            CompletableFuture<T> answer = replicator.errand(work);
            if (Threads.finishes(answer, STALL_WAIT) || !answer.cancel(false)) {
                return Threads.await(answer);
            }
        }
        throw stall();
    }

    private Problem stall() {
        stalled = true;
        return new Problem.Refusal("The pipeline has not moved for " + STALL_WAIT.toSeconds() + " seconds. "
                + Objects.requireNonNullElse(replicator.status().error(), "See its status."));
    }

    private static CapturedTable find(Parts run, TableId id) {
        return run.tables().find(id).orElseThrow(() -> new Problem.Refusal(id + " was dropped or renamed meanwhile."));
    }

    /** Tokens hold within one run, so a new run is asked again. */
    private static final class Mark {
        private @Nullable Watermarks asked;
        private long token;

        boolean passed(Watermarks marks) {
            if (!marks.equals(asked)) {
                asked = marks;
                token = marks.soon();
                marks.askIfDue();
            }
            return marks.saved() >= token;
        }
    }
}
