package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.engine.lifecycle.GrantCheck;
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
import io.lockstep.engine.table.RepeatedOutages;
import io.lockstep.engine.task.Inbox;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Source;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a pipeline for as long as the process lives: leads or stands by, retries, halts and takes commands. Commands are
 * safe from any thread, and a refused one changes nothing.
 */
public final class Replicator implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);
    private static final Duration IDLE_WAIT = Duration.ofMillis(500);
    private static final Duration COMMAND_WAIT = Duration.ofSeconds(60);
    private static final Duration OUTAGE_WAIT = Duration.ofSeconds(5);
    private static final Duration DRAIN_WAIT = Duration.ofSeconds(20);
    private static final Duration BRIEF_WAIT = Duration.ofSeconds(2);
    private static final String STANDING_BY = "This instance is a standby. Ask the one that holds the lock.";

    private final Predecessor predecessor;
    private final StatusTracker tracker = new StatusTracker();
    private final RetryPolicy retries = new RetryPolicy(tracker);
    /** Served between two runs, when the pipeline has drained and checkpointed. */
    private final Inbox<Leadership> commands = new Inbox<>(this::wakeUp);

    /** Served during a run, between two changes. */
    private final Inbox<TableCommands> tableCommands = new Inbox<>(this::onTableCommand);

    private final Semaphore wake = new Semaphore(0);
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Thread thread;
    private volatile Setup setup;
    private volatile boolean closing;
    private volatile @Nullable Leadership leadership;
    private volatile Runnable wakeStream = () -> {};

    // Touched by the pipeline's thread alone.
    private final LeaderElection election = new LeaderElection();
    private final RepeatedOutages outages = new RepeatedOutages();
    private boolean started;
    private boolean startPaused;
    private boolean halted;
    private boolean skipDdl;

    private record Setup(Settings settings, Source source) {
        void admit(ClickHouse clickHouse, OffsetStore store) {
            SourceCheck.require(store, settings, source, source.identify());
            if (store.checkpoint().isEmpty()) {
                TableCheck.require(clickHouse, settings, source);
            }
        }
    }

    private Replicator(Settings settings, Source source, Predecessor predecessor) {
        this.setup = new Setup(settings, source);
        this.predecessor = predecessor;
        this.startPaused = settings.policies().startPaused();
        this.thread = Threads.named("pipeline").newThread(this::supervise);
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

    /** Does not wait. */
    public Status status() {
        return tracker.status();
    }

    /** Costs less than the whole status, which lists every table. */
    public Status.State state() {
        return tracker.state();
    }

    /** Returns once drained and checkpointed. The pause survives a restart. */
    public void pause() {
        command(leader -> leader.store().batch().paused(true).save());
    }

    /** Ends a pause, tries again after a halt, or has the tables that are set aside tried again at once. */
    public void resume() {
        Status.State state = tracker.state();
        if (state == Status.State.STREAMING || state == Status.State.COPYING) {
            Threads.finishes(tableCommands.ask(TableCommands::retryNow), BRIEF_WAIT);
        } else {
            command(leader -> {
                leader.store().batch().paused(false).save();
                startPaused = false;
                halted = false;
            });
        }
    }

    /** Reconnects and goes on from the checkpoint. */
    public void restart() {
        command(leader -> halted = false);
    }

    /** Goes on from another position; see {@link Source#locate}. A pause stays. */
    public void restartFrom(Map<String, String> position, boolean acceptGap) {
        // Checked beforehand too, so that a refused request does not even interrupt the stream.
        setup.source().locate(position, status().position());
        command(leader -> {
            OffsetStore store = leader.store();
            Checkpoint saved = store.checkpoint().orElse(null);
            Source.Jump jump = setup.source().locate(position, saved == null ? null : saved.position());
            boolean pending =
                    saved != null && saved.jump() != null && saved.jump().backfillsAll();
            Checkpoint.Jump gap = new Checkpoint.Jump(pending || (jump.skips() && !acceptGap));
            store.batch().checkpoint(new Checkpoint(jump.position(), gap)).save();
            tracker.jumpedTo(jump.position());
            tracker.warn("Going on from " + jump.position() + ", as the operator asked."
                    + (jump.skips() && !gap.backfillsAll() ? " The gap was accepted: its changes stay missing." : ""));
            halted = false;
        });
    }

    /** Passes over the statement that halted the pipeline. */
    public void skipDdl() {
        if (tracker.state() != Status.State.HALTED) {
            throw new Problem.Refusal("The pipeline is not halted, so there is no statement to skip.");
        }
        command(leader -> {
            skipDdl |= halted;
            halted = false;
        });
    }

    /** Goes on with other table lists and throttles; {@code source} is built on them. */
    public void reload(Settings settings, Source source) {
        setup = new Setup(settings, source);
        watch(source.monitor());
    }

    /**
     * Copies tables again, all of them if none is named, and completes when that is done. A table is named as
     * {@code namespace.table}, on either side.
     */
    public CompletableFuture<Void> resync(List<String> tables, @Nullable String where) {
        return tableCommands
                .ask(run -> run.resync(tables, where))
                .thenCompose(done -> CompletableFuture.allOf(done.toArray(CompletableFuture<?>[]::new)));
    }

    /** Returns once all that the source has committed by now is visible. Else an outage says what is missing. */
    public void awaitVisible(Duration timeout) {
        new WaitSession(tableCommands, this::status).await(timeout);
    }

    /** Tells the operator, in the status and in the log. */
    public void warn(String text) {
        tracker.warn(text);
    }

    /** For one verification or repair. */
    public VerifySession verifySession() {
        Setup used = setup;
        return new VerifySession(tableCommands, this::status, used.settings(), used.source());
    }

    /** Drains and checkpoints, unless a server keeps it from that. */
    @Override
    public void close() {
        closing = true;
        wakeUp();
        boolean stopped = Threads.finishes(ended, BRIEF_WAIT)
                || (tracker.state() != Status.State.RETRYING && Threads.finishes(ended, DRAIN_WAIT));
        if (!stopped) {
            LOG.warn("Stopping without a last checkpoint. The next start replays what came after the one before.");
            abort();
        }
    }

    /** Stops as {@code kill -9} would: nothing more is sent. */
    public void abort() {
        closing = true;
        Leadership current = leadership;
        if (current != null) {
            current.fence().shut();
        }
        thread.interrupt();
        Threads.finishes(ended, BRIEF_WAIT);
        watch(OptionalLong::empty);
        ended.complete(null);
    }

    private void onTableCommand() {
        if (ended.isDone()) {
            tableCommands.refuse("Lockstep has stopped.");
        }
        wakeUp();
    }

    /** Has the pipeline's thread do this between two runs, and waits for it. */
    private void command(Consumer<Leadership> work) {
        if (tracker.state() == Status.State.STANDBY) {
            throw new Problem.Refusal(STANDING_BY);
        }
        CompletableFuture<Boolean> done = commands.ask(leader -> {
            work.accept(leader);
            return tracker.enter(idleState(leader).orElse(Status.State.STARTING));
        });
        boolean served = Threads.finishes(done, OUTAGE_WAIT)
                || (tracker.state() != Status.State.RETRYING && Threads.finishes(done, COMMAND_WAIT));
        if (!served && done.cancel(false)) {
            throw new Problem.Outage("That needs both servers; try again later. " + status().error(), null);
        }
        Threads.await(done);
    }

    private void watch(SourceMonitor monitor) {
        tracker.watch(monitor).close();
    }

    private void supervise() {
        String reason = "Lockstep has stopped.";
        try {
            while (!closing) {
                attempt();
            }
            ended.complete(null);
        } catch (RuntimeException | Error failure) {
            reason = String.valueOf(failure.getMessage());
            ended.completeExceptionally(failure);
        } finally {
            watch(OptionalLong::empty);
            commands.refuse(reason);
            tableCommands.refuse(reason);
        }
    }

    private void attempt() {
        long began = System.nanoTime();
        try {
            Setup used = setup;
            election.tryLead(used.settings(), used.source(), used::admit).ifPresentOrElse(this::lead, this::standBy);
        } catch (RuntimeException failure) {
            if (failure instanceof Problem.Refusal refusal && !started) {
                throw GrantCheck.complete(refusal, setup.settings(), setup.source());
            }
            if (!closing) {
                recover(failure, System.nanoTime() - began);
            }
        }
    }

    private void recover(RuntimeException failure, long ranNanos) {
        if (halted) {
            // The halt's own reason stays on show, unless this one keeps the operator's commands from being served.
            if (failure instanceof Problem.Refusal) {
                commands.refuse(String.valueOf(failure.getMessage()));
            }
            sleep(BRIEF_WAIT);
            return;
        }
        Optional<Duration> wait = retries.after(failure, ranNanos);
        halted = wait.isEmpty();
        started |= halted;
        wait.ifPresent(this::sleep);
    }

    private void standBy() {
        halted = false;
        if (tracker.enter(Status.State.STANDBY)) {
            tracker.jumpedTo(null);
            tracker.tables(List.of());
            LOG.info("Another instance holds the pipeline's lock. Standing by.");
        }
        commands.refuse(STANDING_BY);
        tableCommands.refuse(STANDING_BY);
        sleep(IDLE_WAIT);
    }

    private void lead(Leadership leader) {
        try {
            leadership = leader;
            if (tracker.state() == Status.State.STANDBY) {
                tracker.failover("This instance has taken over as the leader.");
            } else if (halted && !leader.store().journal().isEmpty()) {
                tracker.haltedOnDdl();
            }
            leader.store().checkpoint().ifPresent(saved -> tracker.saved(saved.position()));
            tracker.tables(new CapturedTables(setup.settings(), leader.store().tables(), List.of()).status());
            while (!closing) {
                leader.fence().check();
                commands.serve(leader);
                idleState(leader).ifPresentOrElse(this::idleAs, () -> replicate(leader));
            }
            leader.resign();
        } catch (CancellationException cancelled) {
            throw leader.fence().reasonFor(cancelled);
        } finally {
            leader.close();
        }
    }

    private Optional<Status.State> idleState(Leadership leader) {
        if (halted) {
            return Optional.of(Status.State.HALTED);
        }
        return startPaused || leader.store().paused() ? Optional.of(Status.State.PAUSED) : Optional.empty();
    }

    private void idleAs(Status.State state) {
        started = true;
        if (tracker.enter(state)) {
            LOG.info("Paused until it is resumed");
        }
        tableCommands.refuse("The pipeline is " + state.name().toLowerCase(Locale.ROOT) + ". Resume it first.");
        sleep(IDLE_WAIT);
    }

    private void replicate(Leadership leader) {
        Setup used = setup;
        StartPoint startPoint = StartPoint.of(leader.store(), used.settings().policies(), predecessor, skipDdl);
        skipDdl = false;
        try (ChangeStream stream = leader.open(used.source(), startPoint.start());
                Pipeline pipeline = new Pipeline(
                        used.settings(), leader, stream, startPoint, used.source()::identify, outages, tracker)) {
            SourceCheck.require(leader.store(), used.settings(), used.source(), stream.identity());
            wakeStream = stream::wake;
            while (!closing && setup.equals(used) && commands.isEmpty()) {
                leader.fence().check();
                pipeline.turn();
                if (pipeline.ready()) {
                    started = true;
                    pipeline.serve(tableCommands);
                }
            }
            pipeline.finish();
        } finally {
            wakeStream = () -> {};
        }
    }

    /** Ends the wait of the pipeline's thread, whether it sleeps or polls. */
    private void wakeUp() {
        wake.release();
        wakeStream.run();
    }

    private void sleep(Duration wait) {
        try {
            if (wake.tryAcquire(wait.toNanos(), TimeUnit.NANOSECONDS)) {
                wake.drainPermits();
            }
        } catch (InterruptedException aborted) {
            Thread.currentThread().interrupt();
        }
    }
}
