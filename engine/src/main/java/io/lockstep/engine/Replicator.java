package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.engine.lifecycle.LeaderElection;
import io.lockstep.engine.lifecycle.Leadership;
import io.lockstep.engine.lifecycle.Predecessor;
import io.lockstep.engine.lifecycle.RetryPolicy;
import io.lockstep.engine.lifecycle.SourceCheck;
import io.lockstep.engine.lifecycle.StartPoint;
import io.lockstep.engine.lifecycle.TableCheck;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.task.Inbox;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a pipeline for as long as the process lives: takes the lock or stands by, retries, halts and takes orders. */
public final class Replicator implements Control, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);
    private static final Duration IDLE_WAIT = Duration.ofMillis(500);
    private static final Duration ORDER_WAIT = Duration.ofSeconds(60);
    private static final Duration OUTAGE_WAIT = Duration.ofSeconds(5);
    private static final Duration DRAIN_WAIT = Duration.ofSeconds(20);
    private static final Duration BRIEF_WAIT = Duration.ofSeconds(2);
    private static final String STANDING_BY = "This instance is a standby. Ask the one that holds the lock.";

    private final Predecessor predecessor;
    private final StatusTracker board = new StatusTracker();
    private final RetryPolicy recovery = new RetryPolicy(board);
    private final Inbox<Leadership> orders = new Inbox<>();
    private final Inbox<Pipeline> errands = new Inbox<>();
    private final Semaphore wake = new Semaphore(0);
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Thread thread;
    private volatile Setup setup;
    private volatile boolean closing;
    private volatile @Nullable Leadership tenure;
    private volatile Runnable wakeFeed = () -> {};

    // Touched by the pipeline's thread alone.
    private final LeaderElection candidacy = new LeaderElection();
    private boolean started;
    private boolean held;
    private boolean halted;
    private boolean skipDdl;

    private record Setup(Settings settings, Source source) {
        void admit(ClickHouse clickHouse, OffsetStore store) {
            admit(store, source.identify());
            if (store.checkpoint().isEmpty()) {
                TableCheck.require(clickHouse, settings, source);
            }
        }

        void admit(OffsetStore store, SourceIdentity identity) {
            SourceCheck.require(store, settings, source, identity);
        }
    }

    private Replicator(Settings settings, Source source, Predecessor predecessor) {
        this.setup = new Setup(settings, source);
        this.predecessor = predecessor;
        this.held = settings.policies().startPaused();
        this.thread = Threads.named("pipeline").newThread(this::supervise);
    }

    public static Replicator open(Settings settings, Source source) {
        return open(settings, source, Predecessor.NONE);
    }

    /** Returns at once. */
    public static Replicator open(Settings settings, Source source, Predecessor predecessor) {
        Replicator replicator = new Replicator(settings, source, predecessor);
        replicator.watch(source.monitor());
        replicator.thread.start();
        return replicator;
    }

    /** Completes once closed, or fails with the refusal that ended the start. */
    public CompletableFuture<Void> ended() {
        return ended;
    }

    @Override
    public Status status() {
        return board.status();
    }

    @Override
    public void pause() {
        order(owner -> owner.store().batch().paused(true).save());
    }

    @Override
    public void resume() {
        Status.State state = board.state();
        if (state != Status.State.STREAMING && state != Status.State.COPYING) {
            order(owner -> {
                owner.store().batch().paused(false).save();
                held = false;
                halted = false;
            });
        }
    }

    @Override
    public void restart() {
        order(owner -> halted = false);
    }

    @Override
    public void restartFrom(Map<String, String> position, boolean acceptGap) {
        // Checked beforehand too, so that a refused request does not even interrupt the stream.
        setup.source().locate(position, status().position());
        order(owner -> {
            Optional<Checkpoint> saved = owner.store().checkpoint();
            Source.Jump jump = setup.source()
                    .locate(position, saved.map(Checkpoint::position).orElse(null));
            boolean owedAlready = saved.map(Checkpoint::jump)
                    .map(Checkpoint.Jump::backfillsAll)
                    .orElse(false);
            Checkpoint.Jump owed = new Checkpoint.Jump(owedAlready || (jump.skips() && !acceptGap));
            owner.store()
                    .batch()
                    .checkpoint(new Checkpoint(jump.position(), owed))
                    .save();
            board.moved(jump.position());
            board.warn("Going on from " + jump.position() + ", as the operator asked."
                    + (jump.skips() && !owed.backfillsAll() ? " The gap was accepted: its changes stay missing." : ""));
            halted = false;
        });
    }

    @Override
    public void skipDdl() {
        if (board.state() != Status.State.HALTED) {
            throw new Problem.Refusal("The pipeline is not halted, so there is no statement to skip.");
        }
        order(owner -> {
            skipDdl |= halted;
            halted = false;
        });
    }

    @Override
    public void reload(Settings settings, Source source) {
        setup = new Setup(settings, source);
        watch(source.monitor());
    }

    @Override
    public CompletableFuture<Void> resync(List<String> tables, @Nullable String where) {
        return errand(pipeline -> pipeline.resync(tables, where))
                .thenCompose(paid -> CompletableFuture.allOf(paid.toArray(CompletableFuture<?>[]::new)));
    }

    /** Tells the operator, in the status and in the log. */
    public void warn(String text) {
        board.warn(text);
    }

    /** For one verification or repair. */
    public VerifySession verifySession() {
        Setup used = setup;
        return new VerifySession(this, used.settings(), used.source());
    }

    /** Drains and checkpoints, unless a server keeps it from that. */
    @Override
    public void close() {
        closing = true;
        rouse();
        if (!join(BRIEF_WAIT) && (board.state() == Status.State.RETRYING || !join(DRAIN_WAIT))) {
            LOG.warn("Stopping without a last checkpoint. The next start replays what came after the one before.");
            abort();
        }
    }

    /** Stops as {@code kill -9} would: nothing more is sent. */
    public void abort() {
        closing = true;
        Leadership current = tenure;
        if (current != null) {
            current.fence().shut();
        }
        thread.interrupt();
        join(BRIEF_WAIT);
        watch(OptionalLong::empty);
        ended.complete(null);
    }

    /** Runs on the pipeline's thread, between two changes, once it is replicating. */
    <T> CompletableFuture<T> errand(Function<Pipeline, T> work) {
        CompletableFuture<T> answer = errands.ask(work);
        if (ended.isDone()) {
            errands.refuse("Lockstep has stopped.");
        }
        rouse();
        return answer;
    }

    /** Runs on the pipeline's thread, after it has drained and checkpointed. */
    private void order(Consumer<Leadership> work) {
        if (board.state() == Status.State.STANDBY) {
            throw new Problem.Refusal(STANDING_BY);
        }
        CompletableFuture<Boolean> done = orders.ask(owner -> {
            work.accept(owner);
            return board.enter(resting(owner).orElse(Status.State.STARTING));
        });
        rouse();
        boolean served = Threads.finishes(done, OUTAGE_WAIT)
                || (board.state() != Status.State.RETRYING && Threads.finishes(done, ORDER_WAIT));
        if (!served && done.cancel(false)) {
            throw new Problem.Outage("That needs both servers; try again later. " + status().error(), null);
        }
        Threads.await(done);
    }

    private void watch(SourceMonitor monitor) {
        board.watch(monitor).close();
    }

    private void supervise() {
        String farewell = "Lockstep has stopped.";
        try {
            while (!closing) {
                attempt();
            }
            ended.complete(null);
        } catch (RuntimeException | Error failure) {
            farewell = String.valueOf(failure.getMessage());
            ended.completeExceptionally(failure);
        } finally {
            watch(OptionalLong::empty);
            orders.refuse(farewell);
            errands.refuse(farewell);
        }
    }

    private void attempt() {
        long began = System.nanoTime();
        try {
            Setup used = setup;
            candidacy.take(used.settings(), used.source(), used::admit).ifPresentOrElse(this::own, this::standBy);
        } catch (RuntimeException failure) {
            if (failure instanceof Problem.Refusal && !started) {
                throw failure;
            }
            if (!closing) {
                recover(failure, System.nanoTime() - began);
            }
        }
    }

    private void recover(RuntimeException failure, long ranNanos) {
        if (halted) {
            // The halt's own reason stays on show, unless this one keeps the operator's orders from being served.
            if (failure instanceof Problem.Refusal) {
                orders.refuse(String.valueOf(failure.getMessage()));
            }
            rest(BRIEF_WAIT);
            return;
        }
        Optional<Duration> wait = recovery.after(failure, ranNanos);
        halted = wait.isEmpty();
        started |= halted;
        wait.ifPresent(this::rest);
    }

    private void standBy() {
        halted = false;
        if (board.enter(Status.State.STANDBY)) {
            board.moved(null);
            board.tables(List.of());
            LOG.info("Another instance holds the pipeline's lock. Standing by.");
        }
        orders.refuse(STANDING_BY);
        errands.refuse(STANDING_BY);
        rest(IDLE_WAIT);
    }

    private void own(Leadership owner) {
        try {
            tenure = owner;

            owner.store().checkpoint().ifPresent(saved -> board.saved(saved.position()));
            board.tables(new CapturedTables(owner.store().tables(), List.of()).report());
            while (!closing) {
                owner.fence().check();
                orders.serve(owner);
                resting(owner).ifPresentOrElse(this::restAs, () -> replicate(owner));
            }
            owner.resign();
        } catch (CancellationException cancelled) {
            throw owner.fence().reasonFor(cancelled);
        } finally {
            owner.close();
        }
    }

    private Optional<Status.State> resting(Leadership owner) {
        if (halted) {
            return Optional.of(Status.State.HALTED);
        }
        return held || owner.store().paused() ? Optional.of(Status.State.PAUSED) : Optional.empty();
    }

    private void restAs(Status.State state) {
        started = true;
        if (board.enter(state)) {
            LOG.info("Paused until it is resumed");
        }
        errands.refuse("The pipeline is " + state.name().toLowerCase(Locale.ROOT) + ". Resume it first.");
        rest(IDLE_WAIT);
    }

    private void replicate(Leadership owner) {
        Setup used = setup;
        StartPoint opening = StartPoint.of(owner.store(), used.settings().policies(), predecessor, skipDdl);
        skipDdl = false;
        try (ChangeStream feed = owner.open(used.source(), opening.start());
                Pipeline pipeline = new Pipeline(used.settings(), owner, feed, opening, board)) {
            used.admit(owner.store(), feed.identity());
            wakeFeed = feed::wake;
            while (!closing && setup.equals(used) && orders.isEmpty()) {
                owner.fence().check();
                pipeline.turn();
                if (pipeline.ready()) {
                    started = true;
                    errands.serve(pipeline);
                }
            }
            pipeline.finish();
        } finally {
            wakeFeed = () -> {};
        }
    }

    /** Ends the wait of the pipeline's thread, whether it rests or polls. */
    private void rouse() {
        wake.release();
        wakeFeed.run();
    }

    private void rest(Duration wait) {
        try {
            if (wake.tryAcquire(wait.toNanos(), TimeUnit.NANOSECONDS)) {
                wake.drainPermits();
            }
        } catch (InterruptedException aborted) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean join(Duration wait) {
        return Threads.finishes(ended, wait);
    }
}
