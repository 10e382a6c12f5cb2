package io.lockstep.engine;

import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Settings;
import io.lockstep.config.Tuning;
import io.lockstep.engine.backfill.Backfill;
import io.lockstep.engine.backfill.BackfillScheduler;
import io.lockstep.engine.backfill.ReadConcurrency;
import io.lockstep.engine.backfill.RowCondition;
import io.lockstep.engine.backfill.Throttle;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.checkpoint.RestoreCheck;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.lifecycle.Leadership;
import io.lockstep.engine.lifecycle.SourceCheck;
import io.lockstep.engine.lifecycle.StartPoint;
import io.lockstep.engine.lifecycle.StartupSync;
import io.lockstep.engine.schema.DeletedRowEraser;
import io.lockstep.engine.schema.Inheritance;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.schema.SchemaFollower;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.stream.AuditLogWriter;
import io.lockstep.engine.stream.CascadeDetector;
import io.lockstep.engine.stream.FlushInterval;
import io.lockstep.engine.stream.KeyedWriter;
import io.lockstep.engine.stream.KeylessWriter;
import io.lockstep.engine.stream.LostCommits;
import io.lockstep.engine.stream.RefetchQueue;
import io.lockstep.engine.stream.RowRefetcher;
import io.lockstep.engine.stream.RowWriter;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.engine.task.PeriodicTask;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.rows.KeylessRows;
import io.lockstep.writer.table.InsertBlocks;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run, from a feed's opening to its end. One thread applies the changes and owns all state; inserts and copies run
 * beside it. After any failure the run is thrown away, and the next begins from what was saved.
 */
final class Pipeline implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);
    private static final Duration BUSY_WAIT = Duration.ofMillis(5);
    private static final Duration IDLE_WAIT = Duration.ofMillis(50);
    private static final Duration TRANSACTION_WAIT = Duration.ofSeconds(10);

    private final ChangeStream feed;
    private final StatusTracker board;
    private final Replica replica;
    private final CapturedTables tables;
    private final Watermarks marks;
    private final ChunkWriter writer;
    private final ExecutorService copiers;
    private final Checkpointer checkpointer;
    private final Reconciler reconciler;
    private final SchemaFollower follower;
    private final StartupSync stocktaking;
    private final RefetchQueue owed;
    private final CascadeDetector cascades;
    private final KeyedWriter keyed;
    private final KeylessWriter keyless;
    private final BackfillScheduler payer;
    private final RestoreCheck restores;
    private final LostCommits lost;
    private final DeletedRowEraser eraser;
    private final OffsetStore store;
    private final boolean jumped;
    private final VerifySession.Parts parts;
    private final Consumer<Change> intake;
    private final FlushInterval cadence = new FlushInterval();
    private final PeriodicTask settling = new PeriodicTask(Duration.ofMillis(200), 1);
    private final PeriodicTask paying = new PeriodicTask(BUSY_WAIT, 4);
    private final PeriodicTask reporting = new PeriodicTask(Duration.ofMillis(100), 50);
    private final PeriodicTask erasing = new PeriodicTask(Duration.ofMillis(50), 20);
    private final PeriodicTask checking = new PeriodicTask(Duration.ofSeconds(5), 100);
    private final PeriodicTask purging = new PeriodicTask(Duration.ofSeconds(10), 100);
    private boolean ready;
    private boolean heard;
    private boolean owing;
    private boolean inTransaction;

    Pipeline(Settings settings, Leadership tenure, ChangeStream feed, StartPoint opening, StatusTracker board) {
        this.store = tenure.store();
        this.jumped = opening.jump() != null;
        Tuning tuning = settings.tuning();
        boolean ignoreDeletes = settings.policies().ignoreDeletes();
        VersionSequencer versions =
                new VersionSequencer(store.ceiling(), System::currentTimeMillis, ceiling -> store.batch()
                        .ceiling(ceiling)
                        .save());
        this.feed = feed;
        this.board = board;
        this.replica = Replica.of(tenure.clickHouse(), settings);
        this.tables = new CapturedTables(store.tables(), store.dropped());
        this.marks = new Watermarks(feed::requestWatermark);
        this.writer = new ChunkWriter(
                tenure.clickHouse(), tuning, outage -> board.retrying(String.valueOf(outage.getMessage())));
        this.copiers = Executors.newFixedThreadPool(tuning.copyThreads(), Threads.named("copy"));
        this.restores = new RestoreCheck(store, new InsertBlocks(tenure.clickHouse()), tables, versions, board);
        this.checkpointer =
                new Checkpointer(store, writer, tables, marks, versions, restores, board, feed::acknowledge);

        Journal journal = new Journal(store, checkpointer, tenure.clickHouse());
        this.reconciler = new Reconciler(
                settings.policies(),
                replica,
                writer,
                journal,
                versions,
                board,
                new Inheritance(replica, tables, board));
        this.follower = new SchemaFollower(settings, replica, tables, reconciler, journal, marks, versions, board);
        this.stocktaking = new StartupSync(settings, opening, replica, tables, reconciler, follower, journal, board);

        RowWriter rows = new RowWriter(versions, reconciler);
        RowRefetcher rereader = new RowRefetcher(feed.reader(), replica.rows(), writer, rows, ignoreDeletes);
        this.owed = new RefetchQueue(tables, rereader, checkpointer, marks, versions);
        this.lost = new LostCommits(store, replica, tables, checkpointer, owed, marks, copiers, board);
        this.cascades = new CascadeDetector(tables, owed);
        this.keyed = new KeyedWriter(rows, owed, ignoreDeletes);
        this.keyless = new KeylessWriter(
                rows, writer, new KeylessRows(tenure.clickHouse(), replica.rows()), lost, journal, ignoreDeletes);
        this.eraser = new DeletedRowEraser(settings, store, replica, tables, checkpointer, board);

        Throttle throttle = new Throttle(tuning.copyRowsPerSecond());
        Backfill.Resources means = new Backfill.Resources(
                feed.reader(), replica.rows(), copiers, throttle, new ReadConcurrency(), settings.policies());
        this.parts = new VerifySession.Parts(tables, marks, replica, reconciler, means);
        this.payer = new BackfillScheduler(
                tables, reconciler, keyless, checkpointer, marks, versions, board, means, 4 * tuning.copyThreads());
        this.intake = settings.history() == null
                ? this::apply
                : new AuditLogWriter(settings, replica, writer, versions, this::settle, this::apply);
    }

    /** Whether the tables are known, and changes are being applied. */
    boolean ready() {
        return ready;
    }

    /** Applies what the feed has, waiting briefly for it, and does the chores that are due. */
    void turn() {
        poll().forEach(this::take);
        if (!ready) {
            return;
        }
        if (heard) {
            heard = false;
            board.heard();
        }
        writer.sendDue(cadence.gap());
        settling.runIfDue(this::settle);
        checkpointer.saveIfDue();
        paying.runIfDue(() -> {
            boolean searching = lost.advance();
            owing = payer.advance() || searching;
        });
        marks.askIfDue();
        reporting.runIfDue(this::report);
        checking.runIfDue(this::check);
        purging.runIfDue(this::purge);
        erasing.runIfDue(eraser::advance);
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
        checkpoint();
    }

    List<CompletableFuture<Void>> resync(List<String> names, @Nullable String where) {
        BackfillRequest.Scope scope =
                where == null ? new BackfillRequest.Whole() : new BackfillRequest.Where(RowCondition.check(where));
        return owe(tables.named(names), "a resync", scope);
    }

    /** For an operator, who suspects that others have written to these tables. */
    List<CompletableFuture<Void>> owe(List<CapturedTable> suspect, String reason, BackfillRequest.Scope scope) {
        reconciler.outrank(suspect);
        List<CompletableFuture<Void>> paid =
                suspect.stream().map(table -> table.owe(reason, scope).join()).toList();
        publish();
        return paid;
    }

    /** Saves the tables' state, and shows it. */
    void publish() {
        checkpointer.save();
        report();
    }

    VerifySession.Parts parts() {
        return parts;
    }

    @Override
    public void close() {
        writer.close();
        copiers.shutdownNow();
        payer.close();
        eraser.close();
    }

    private List<Change> poll() {
        try {
            return feed.poll(owing || !writer.idle() ? BUSY_WAIT : IDLE_WAIT);
        } catch (Problem.Halt halt) {
            // The replica is left right up to the statement that halts it.
            checkpoint();
            throw halt;
        }
    }

    private void checkpoint() {
        if (ready) {
            payer.stop();
            settle();
            checkpointer.catchUp();
            checkpointer.save();
            board.tables(tables.report());
        }
    }

    private void take(Change change) {
        heard = true;
        intake.accept(change);
        if (change instanceof Change.Rows || change instanceof Change.RequestRefetch) {
            inTransaction = true;
        } else if (change instanceof Change.Commit) {
            inTransaction = false;
        }
    }

    private void apply(Change change) {
        if (change instanceof Change.Rows rows) {
            apply(rows);
        } else if (change instanceof Change.Commit commit) {
            checkpointer.boundary(commit.position(), commit.sourceState());
        } else if (change instanceof Change.Watermark mark) {
            checkpointer.watermarks().boundary();
            marks.deliver(mark.token()).ifPresent(checkpointer::reached);
            settling.run(this::settle);
        } else if (change instanceof Change.RequestRefetch keys) {
            CapturedTable table = tables.get(keys.table());
            keys.keys().forEach(key -> owed.oweKey(table, key));
        } else if (change instanceof Change.RequestBackfill owe) {
            owed.oweWhole(tables.get(owe.table()), owe.reason());
        } else if (change instanceof Change.Barrier barrier) {
            follow(barrier);
        } else {
            begin((Change.TableList) change);
        }
        if (owed.full()) {
            owed.settle();
        }
    }

    private void apply(Change.Rows rows) {
        CapturedTable table = tables.get(rows.table());
        boolean linked = cascades.concern(table);
        boolean hasKey = !table.shape().keyless();
        for (RowChange change : rows.changes()) {
            if (linked) {
                cascades.notice(table, change, rows.fullBefore());
            }
            if (hasKey) {
                keyed.apply(table, change, rows.fullBefore());
            }
        }
        if (!hasKey) {
            keyless.apply(table, rows);
        }
        checkpointer.reached(rows.transaction().committed());
        cadence.flowed(rows.transaction().committed());
    }

    private void follow(Change.Barrier barrier) {
        if (barrier.changes().isEmpty()) {
            checkpointer.boundary(barrier.position(), barrier.sourceState());
            return;
        }
        keyless.holdingBack().forEach(CapturedTable::stopCopy);
        settle();
        follower.follow(barrier.changes(), barrier.committed(), barrier.position(), barrier.sourceState());
        checkpointer.reached(barrier.committed());
        board.schemaChange(barrier.statement());
    }

    private void begin(Change.TableList inventory) {
        marks.askIfDue();
        lost.notice(feed.identity(), inventory.fork(), jumped);
        stocktaking.take(inventory);
        restores.begin();
        checkpointer.save();
        ready = true;
        checking.run(() -> {});
        LOG.info("Replicating {} tables from {}", tables.all().size(), inventory.position());
        report();
    }

    private void settle() {
        owed.settle();
        keyless.settle();
        if (keyless.holdingBack().isEmpty()) {
            checkpointer.propose();
        }
    }

    /** Looks for what others have done to the replica, and for new servers in the source's cluster. */
    private void check() {
        reconciler.reconcile(tables.all());
        restores.includeAll();
        SourceIdentity known = store.source().orElseThrow();
        checkpointer.save(batch -> batch.source(SourceCheck.merged(
                store, new SourceIdentity(known.description(), feed.identity().ids(), known.incarnation()))));
    }

    private void report() {
        board.running(tables.report(), writer::retrying);
    }

    private void purge() {
        Set<TableId> inUse =
                tables.all().stream().map(CapturedTable::destination).collect(toSet());
        try {
            replica.attic().purge(inUse).forEach(step -> step.run(replica.clickHouse()));
        } catch (StatementRejected kept) {
            board.warn("The trash could not be emptied. " + kept.getMessage());
        }
    }
}
