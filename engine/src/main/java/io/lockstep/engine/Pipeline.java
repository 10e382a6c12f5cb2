package io.lockstep.engine;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.config.Tuning;
import io.lockstep.engine.backfill.Backfill;
import io.lockstep.engine.backfill.BackfillScheduler;
import io.lockstep.engine.backfill.ReadConcurrency;
import io.lockstep.engine.backfill.Throttle;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.checkpoint.ReplayFilter;
import io.lockstep.engine.checkpoint.RestoreCheck;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.consistent.ConsistentViews;
import io.lockstep.engine.consistent.Obstacles;
import io.lockstep.engine.lifecycle.Leadership;
import io.lockstep.engine.lifecycle.StartPoint;
import io.lockstep.engine.lifecycle.StartupSync;
import io.lockstep.engine.schema.DeletedRowEraser;
import io.lockstep.engine.schema.HiddenValueEraser;
import io.lockstep.engine.schema.Inheritance;
import io.lockstep.engine.schema.MissedAlters;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.schema.Retention;
import io.lockstep.engine.schema.SchemaFollower;
import io.lockstep.engine.schema.ShardMerger;
import io.lockstep.engine.schema.ViewCheck;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.stream.AuditLogWriter;
import io.lockstep.engine.stream.FlushInterval;
import io.lockstep.engine.stream.LostCommits;
import io.lockstep.engine.stream.ParallelEncoder;
import io.lockstep.engine.stream.RowApplier;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.engine.table.RepeatedOutages;
import io.lockstep.engine.table.Replica;
import io.lockstep.engine.task.Inbox;
import io.lockstep.engine.task.PeriodicTask;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.consistent.ViewPublisher;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.table.InsertBlocks;
import io.lockstep.writer.table.PlainViews;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of a pipeline, from the opening of its change stream to its end. One thread applies the changes and owns all
 * state; inserts and backfills run beside it. After any failure the run is thrown away, and the next begins from the
 * checkpoint.
 */
final class Pipeline implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);
    private static final Duration BUSY_WAIT = Duration.ofMillis(5);
    private static final Duration IDLE_WAIT = Duration.ofMillis(50);
    private static final Duration TRANSACTION_WAIT = Duration.ofSeconds(10);

    private final ChangeStream stream;
    private final StatusTracker status;
    private final OffsetStore store;
    private final CapturedTables tables;
    private final Watermarks watermarks;
    private final ChunkWriter writer;
    private final ExecutorService copiers;
    private final ExecutorService loaders;
    private final RestoreCheck restores;
    private final ReplayFilter replay;
    private final Checkpointer checkpointer;
    private final Isolation isolation;
    private final Reconciler reconciler;
    private final SchemaFollower follower;
    private final StartupSync startup;
    private final LostCommits lost;
    private final ParallelEncoder encoder;
    private final RowApplier applier;
    private final BackfillScheduler backfills;
    private final DeletedRowEraser eraser;
    private final ConsistentViews consistent;
    private final HiddenValueEraser hidden;
    private final ShardMerger merger;
    private final TableCommands commands;
    private final Consumer<Change> intake;
    private final boolean jumped;
    private final FlushInterval flushInterval = new FlushInterval();
    private final PeriodicTask flushing = new PeriodicTask(Duration.ofMillis(200), 1, this::flush);
    private final PeriodicTask backfilling = new PeriodicTask(BUSY_WAIT, 4, this::advanceBackfills);
    private final PeriodicTask checking = new PeriodicTask(Duration.ofSeconds(5), 100, this::checkForDrift);
    private final List<PeriodicTask> housekeeping;
    private boolean ready;
    private boolean heard;
    private boolean backfillPending;
    private boolean inTransaction;

    Pipeline(
            Settings settings,
            Leadership leader,
            ChangeStream stream,
            StartPoint startPoint,
            Runnable logIn,
            RepeatedOutages outages,
            StatusTracker status) {
        this.stream = stream;
        this.status = status;
        this.store = leader.store();
        this.jumped = startPoint.jump() != null;
        Tuning tuning = settings.tuning();
        Policies policies = settings.policies();
        ClickHouse clickHouse = leader.clickHouse();
        LongConsumer saveCeiling = ceiling -> store.batch().ceiling(ceiling).save();
        VersionSequencer versions = new VersionSequencer(store.ceiling(), System::currentTimeMillis, saveCeiling);
        Replica replica = Replica.of(clickHouse, settings);
        this.tables = new CapturedTables(settings, store.tables(), store.dropped());
        this.watermarks = new Watermarks(stream::requestWatermark);
        this.writer =
                new ChunkWriter(clickHouse, tuning, outage -> status.retrying(String.valueOf(outage.getMessage())));
        this.copiers = Executors.newFixedThreadPool(tuning.copyThreads(), Threads.named("copy"));
        this.loaders = Executors.newFixedThreadPool(tuning.copyThreads(), Threads.named("load"));
        this.restores = new RestoreCheck(store, new InsertBlocks(clickHouse), tables, versions, status);
        this.replay = new ReplayFilter(settings, store, clickHouse, tables, versions, startPoint.start());
        writer.filterWith(replay);
        this.checkpointer = new Checkpointer(
                store, writer, tables, watermarks, versions, restores, replay, status, stream::acknowledge);
        this.isolation = new Isolation(settings, replica, store, writer, logIn, outages, status);
        Journal journal = new Journal(store, checkpointer, tables, isolation);

        Inheritance inheritance = new Inheritance(replica, tables, stream.reader(), status);
        Retention retention = Retention.of(settings, replica, inheritance, versions);
        ViewCheck views = new ViewCheck(new PlainViews(clickHouse), status);
        MissedAlters missed = new MissedAlters(replica.planner(), views);
        this.reconciler = new Reconciler(
                policies,
                retention,
                inheritance,
                missed,
                replica,
                tables,
                isolation,
                writer,
                checkpointer,
                journal,
                versions,
                status);
        this.follower = new SchemaFollower(settings, views, reconciler, watermarks);
        this.merger = new ShardMerger(settings, replica, tables, status);
        this.hidden = new HiddenValueEraser(settings, store, replica, tables, status);
        this.startup =
                new StartupSync(settings, startPoint, replica, tables, reconciler, follower, hidden, journal, status);
        this.eraser = new DeletedRowEraser(settings, store, replica, tables, checkpointer, status);

        TableReader source = stream.reader();
        Throttle throttle = new Throttle(tuning.copyRowsPerSecond());
        Backfill.Resources shared = new Backfill.Resources(
                source, replica.rows(), copiers, loaders, throttle, new ReadConcurrency(), new AtomicLong(), policies);
        this.encoder = new ParallelEncoder(tuning.parallelStream(), tables, writer);
        this.applier = new RowApplier(settings, store, source, reconciler, replay, watermarks, shared::reader, copiers);
        this.lost = applier.lostCommits();
        this.backfills = new BackfillScheduler(
                tables,
                applier::writerOf,
                reconciler,
                checkpointer,
                watermarks,
                status,
                shared,
                writer::drain,
                4 * tuning.copyThreads());
        this.consistent = new ConsistentViews(
                settings.consistent(),
                new ViewPublisher(clickHouse, settings, store.epoch()),
                tables,
                watermarks,
                writer,
                new Obstacles(lost::undoing),
                status);
        this.commands = new TableCommands(tables, watermarks, reconciler, shared, consistent, this::saveAndReport);
        this.intake = settings.history() == null
                ? this::apply
                : new AuditLogWriter(settings, replica, writer, versions, applier.audits(), this::flush, this::apply);
        this.housekeeping = List.of(
                new PeriodicTask(Duration.ofMillis(100), 50, this::report),
                checking,
                new PeriodicTask(Duration.ofSeconds(10), 100, eraser::emptyTrash),
                new PeriodicTask(Duration.ofSeconds(5), 100, isolation.leftovers()::retry),
                new PeriodicTask(Duration.ofMillis(500), 20, () -> hidden.advance(consistent::forgets)),
                new PeriodicTask(Duration.ofMillis(100), 50, merger::advance),
                new PeriodicTask(Duration.ofMillis(50), 20, eraser::advance));
    }

    /** Whether the tables are known, and changes are being applied. */
    boolean ready() {
        return ready;
    }

    /** One turn of the loop: applies what the stream has, waiting briefly for it, and runs the tasks that are due. */
    void turn() {
        encoder.forEach(poll(), this::take);
        if (!ready) {
            return;
        }
        if (heard) {
            heard = false;
            status.heard();
        }
        writer.sendDue(flushInterval.current(writer.sendingTime()));
        flushing.runIfDue();
        checkpointer.saveIfDue();
        backfilling.runIfDue();
        consistent.advance();
        watermarks.requestIfDue();
        housekeeping.forEach(PeriodicTask::runIfDue);
    }

    void serve(Inbox<TableCommands> requests) {
        requests.serve(commands);
    }

    /** Goes on to the end of the transaction under way, unless that takes long, then drains and checkpoints. */
    void finish() {
        long deadline = System.nanoTime() + TRANSACTION_WAIT.toNanos();
        BooleanSupplier wanted = () -> inTransaction && System.nanoTime() - deadline < 0;
        while (wanted.getAsBoolean()) {
            for (Iterator<Change> changes = poll().iterator(); changes.hasNext() && wanted.getAsBoolean(); ) {
                take(changes.next());
            }
        }
        if (inTransaction) {
            LOG.info("Stopping inside a long transaction, which will be replayed");
        }
        finalCheckpoint();
    }

    @Override
    public void close() {
        writer.close();
        copiers.shutdownNow();
        loaders.shutdownNow();
        backfills.close();
        eraser.close();
        consistent.close();
    }

    private List<Change> poll() {
        try {
            return stream.poll(backfillPending || !writer.idle() ? BUSY_WAIT : IDLE_WAIT);
        } catch (Problem.Halt halt) {
            // The replica is left right up to the statement that halts it.
            finalCheckpoint();
            throw halt;
        }
    }

    private void take(Change change) {
        heard = true;
        replay.take(change, this::flush);
        intake.accept(change);
        consistent.applied(change);
        if (change instanceof Change.Rows || change instanceof Change.RequestRefetch) {
            inTransaction = true;
        } else if (change instanceof Change.Commit) {
            inTransaction = false;
        }
    }

    private void apply(Change change) {
        applier.take(change);
        if (change instanceof Change.Rows rows) {
            checkpointer.reached(rows.transaction().committed());
            flushInterval.onRows(rows.transaction().committed());
        } else if (change instanceof Change.Commit commit) {
            checkpointer.boundary(commit.position(), commit.sourceState());
        } else if (change instanceof Change.Watermark watermark) {
            checkpointer.watermark(watermark.token());
            flushing.run();
        } else if (change instanceof Change.TableFailure failure) {
            CapturedTable table = tables.get(failure.table());
            isolation.cannotFollow(table, failure);
            tables.backfillDescendants(table, "changes of its parent were dropped");
        } else if (change instanceof Change.HiddenTables all) {
            tables.hide(all.tables()).forEach(table -> status.setAside(table.table(), table.cause()));
        } else if (change instanceof Change.Barrier barrier) {
            follow(barrier);
        } else if (change instanceof Change.TableList list) {
            begin(list);
        }
    }

    private void follow(Change.Barrier barrier) {
        if (barrier.changes().isEmpty()) {
            checkpointer.boundary(barrier.position(), barrier.sourceState());
            return;
        }
        applier.flushAll(barrier.changes());
        hidden.noteAndFollow(
                barrier.changes(),
                () -> follower.follow(
                        barrier.changes(), barrier.committed(), barrier.position(), barrier.sourceState()));
        merger.advance();
        checkpointer.reached(barrier.committed());
        status.schemaChange(barrier.statement());
    }

    private void begin(Change.TableList list) {
        watermarks.requestIfDue();
        lost.detect(stream.identity(), list.fork(), jumped);
        startup.sync(list);
        restores.begin();
        checkpointer.save();
        ready = true;
        checking.postpone();
        LOG.info("Replicating {} tables from {}", tables.all().size(), list.position());
        report();
    }

    private void flush() {
        applier.flush();
    }

    /** Backfills stop and keep their progress. */
    private void finalCheckpoint() {
        if (ready) {
            tables.all().forEach(CapturedTable::stopBackfill);
            flush();
            checkpointer.proposeAndDrain();
            replay.stop();
            checkpointer.save();
            status.tables(tables.status());
        }
    }

    private void advanceBackfills() {
        reconciler.resumeSuspended();
        boolean searching = lost.advance();
        backfillPending = backfills.advance() || searching;
    }

    /** Looks for what others have done to the replica, and for new servers in the source's cluster. */
    private void checkForDrift() {
        reconciler.reconcile(
                tables.all().stream().filter(table -> !table.suspended()).toList());
        restores.includeAll();
        SourceIdentity known = store.source().orElseThrow();
        Set<String> ids = stream.identity().ids();
        checkpointer.save(new SourceIdentity(known.description(), ids, known.incarnation()), batch -> {});
    }

    private void saveAndReport() {
        checkpointer.save();
        report();
    }

    private void report() {
        status.running(tables.status(), writer::retrying);
    }
}
