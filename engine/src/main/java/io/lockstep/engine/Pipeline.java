package io.lockstep.engine;

import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Settings;
import io.lockstep.config.Tuning;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.Threads;
import io.lockstep.model.source.Feed;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.Debt;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.Blocks;
import io.lockstep.writer.ChunkWriter;
import io.lockstep.writer.KeylessRows;
import io.lockstep.writer.Rejected;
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

    private final Feed feed;
    private final Board board;
    private final Replica replica;
    private final Tables tables;
    private final Marks marks;
    private final ChunkWriter writer;
    private final ExecutorService copiers;
    private final Checkpointer checkpointer;
    private final Reconciler reconciler;
    private final SchemaFollower follower;
    private final Stocktaking stocktaking;
    private final OwedRows owed;
    private final Cascades cascades;
    private final KeyedStream keyed;
    private final KeylessStream keyless;
    private final Payer payer;
    private final RestoreCheck restores;
    private final LostCommits lost;
    private final Eraser eraser;
    private final OffsetStore store;
    private final boolean jumped;
    private final Inspection.Parts parts;
    private final Consumer<Change> intake;
    private final Cadence cadence = new Cadence();
    private final Pace settling = new Pace(Duration.ofMillis(200), 1);
    private final Pace paying = new Pace(BUSY_WAIT, 4);
    private final Pace reporting = new Pace(Duration.ofMillis(100), 50);
    private final Pace erasing = new Pace(Duration.ofMillis(50), 20);
    private final Pace checking = new Pace(Duration.ofSeconds(5), 100);
    private final Pace purging = new Pace(Duration.ofSeconds(10), 100);
    private boolean ready;
    private boolean heard;
    private boolean owing;
    private boolean inTransaction;

    Pipeline(Settings settings, Tenure tenure, Feed feed, Opening opening, Board board) {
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
        this.tables = new Tables(store.tables(), store.dropped());
        this.marks = new Marks(feed::mark);
        this.writer = new ChunkWriter(
                tenure.clickHouse(), tuning, outage -> board.retrying(String.valueOf(outage.getMessage())));
        this.copiers = Executors.newFixedThreadPool(tuning.copyThreads(), Threads.named("copy"));
        this.restores = new RestoreCheck(store, new Blocks(tenure.clickHouse()), tables, versions, board);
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
        this.stocktaking = new Stocktaking(settings, opening, replica, tables, reconciler, follower, journal, board);

        RowWriter rows = new RowWriter(versions, reconciler);
        Rereader rereader = new Rereader(feed.reader(), replica.rows(), writer, rows, ignoreDeletes);
        this.owed = new OwedRows(tables, rereader, checkpointer, marks, versions);
        this.lost = new LostCommits(store, replica, tables, checkpointer, owed, marks, copiers, board);
        this.cascades = new Cascades(tables, owed);
        this.keyed = new KeyedStream(rows, owed, ignoreDeletes);
        this.keyless = new KeylessStream(
                rows, writer, new KeylessRows(tenure.clickHouse(), replica.rows()), lost, journal, ignoreDeletes);
        this.eraser = new Eraser(settings, store, replica, tables, checkpointer, board);

        Throttle throttle = new Throttle(tuning.copyRowsPerSecond());
        Copy.Means means =
                new Copy.Means(feed.reader(), replica.rows(), copiers, throttle, new Headroom(), settings.policies());
        this.parts = new Inspection.Parts(tables, marks, replica, reconciler, means);
        this.payer = new Payer(
                tables, reconciler, keyless, checkpointer, marks, versions, board, means, 4 * tuning.copyThreads());
        this.intake = settings.history() == null
                ? this::apply
                : new Chronicle(settings, replica, writer, versions, this::settle, this::apply);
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
        Debt.Scope scope = where == null ? new Debt.Whole() : new Debt.Where(RowCondition.check(where));
        return owe(tables.named(names), "a resync", scope);
    }

    /** For an operator, who suspects that others have written to these tables. */
    List<CompletableFuture<Void>> owe(List<Table> suspect, String reason, Debt.Scope scope) {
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

    Inspection.Parts parts() {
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
        if (change instanceof Change.Rows || change instanceof Change.OweKeys) {
            inTransaction = true;
        } else if (change instanceof Change.Commit) {
            inTransaction = false;
        }
    }

    private void apply(Change change) {
        if (change instanceof Change.Rows rows) {
            apply(rows);
        } else if (change instanceof Change.Commit commit) {
            checkpointer.boundary(commit.position(), commit.notes());
        } else if (change instanceof Change.Mark mark) {
            checkpointer.watermarks().boundary();
            marks.deliver(mark.token()).ifPresent(checkpointer::reached);
            settling.run(this::settle);
        } else if (change instanceof Change.OweKeys keys) {
            Table table = tables.get(keys.table());
            keys.keys().forEach(key -> owed.oweKey(table, key));
        } else if (change instanceof Change.Owe owe) {
            owed.oweWhole(tables.get(owe.table()), owe.reason());
        } else if (change instanceof Change.Barrier barrier) {
            follow(barrier);
        } else {
            begin((Change.Inventory) change);
        }
        if (owed.full()) {
            owed.settle();
        }
    }

    private void apply(Change.Rows rows) {
        Table table = tables.get(rows.table());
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
            checkpointer.boundary(barrier.position(), barrier.notes());
            return;
        }
        keyless.holdingBack().forEach(Table::stopCopy);
        settle();
        follower.follow(barrier.changes(), barrier.committed(), barrier.position(), barrier.notes());
        checkpointer.reached(barrier.committed());
        board.schemaChange(barrier.statement());
    }

    private void begin(Change.Inventory inventory) {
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
        Set<TableId> inUse = tables.all().stream().map(Table::destination).collect(toSet());
        try {
            replica.attic().purge(inUse).forEach(step -> step.run(replica.clickHouse()));
        } catch (Rejected kept) {
            board.warn("The trash could not be emptied. " + kept.getMessage());
        }
    }
}
