package io.lockstep.engine.stream;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.ReplayFilter;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.schema.SchemaFollower;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.KeylessRows;
import io.lockstep.writer.rows.ReplicaReader;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Takes the stream's row changes to the writer: by each table's mode, and through the queues of those that need a look-up. */
public final class RowApplier {
    private final CapturedTables tables;
    private final Isolation isolation;
    private final Checkpointer checkpointer;
    private final CommitTimes commitTimes;
    private final DualWriter dual;
    private final DepartureQueue departures;
    private final AuditQueue audits;
    private final RefetchQueue refetches;
    private final LostCommits lost;
    private final KeyedWriter keyed;
    private final KeylessWriter keyless;
    private final HeldChanges held;
    private final LiveCascades liveCascades;

    /** @param pool for queries that run beside the stream */
    public RowApplier(
            Settings settings,
            OffsetStore store,
            TableReader source,
            Reconciler reconciler,
            ReplayFilter replay,
            Watermarks watermarks,
            Function<TargetTable, ReplicaReader> readers,
            Executor pool) {
        this.tables = reconciler.tables();
        this.isolation = reconciler.isolation();
        this.checkpointer = reconciler.checkpointer();
        Replica replica = reconciler.replica();
        ChunkWriter writer = reconciler.writer();
        VersionSequencer versions = reconciler.versions();
        StatusTracker status = reconciler.status();
        Policies policies = settings.policies();
        boolean ignoreDeletes = policies.ignoreDeletes();

        this.commitTimes = new CommitTimes(settings.layout(), versions);
        this.dual = new DualWriter(replica, writer, replay, status);
        RowWriter rows = new RowWriter(versions, reconciler, dual, commitTimes);
        this.departures = new DepartureQueue(rows, writer, replica.rows(), isolation);
        this.audits = new AuditQueue(tables, writer, readers);
        RowRefetcher refetcher = new RowRefetcher(source, replica.rows(), writer, rows, departures, ignoreDeletes);
        boolean keepsRows = policies.keepsRows() || settings.history() != null;
        this.refetches = new RefetchQueue(tables, refetcher, isolation, checkpointer, watermarks, versions, keepsRows);
        this.lost = new LostCommits(store, replica, tables, checkpointer, replay, refetches, watermarks, pool, status);

        Spellings spellings = new Spellings(source, replica.rows());
        KeylessRows lookUp = new KeylessRows(replica.clickHouse(), replica.rows());
        this.keyed = new KeyedWriter(rows, departures, writer, spellings, refetches, ignoreDeletes);
        this.keyless = new KeylessWriter(
                rows, writer, lookUp, lost, reconciler, checkpointer, reconciler.journal(), ignoreDeletes);
        ReplicaLookUp stored =
                new ReplicaLookUp(readers, writer, isolation, watermarks, replay, lost, settings.tuning());
        OldValues oldValues = new OldValues(tables, stored, source, refetches);
        this.liveCascades = new LiveCascades(dual, spellings, refetcher, refetches, isolation);
        Cascades cascades = new Cascades(tables, stored, spellings, liveCascades, policies);
        this.held = new HeldChanges(tables, stored, oldValues, cascades, keyed, versions, isolation);
    }

    public LostCommits lostCommits() {
        return lost;
    }

    public AuditQueue audits() {
        return audits;
    }

    public TableWriter writerOf(CapturedTable table) {
        return switch (table.mode()) {
            case KEYED -> keyed;
            case KEYLESS, KEYLESS_KEEPING_ROWS -> keyless;
        };
    }

    /** Sees every change before the pipeline does, and applies those that are about rows. */
    public void take(Change change) {
        commitTimes.take(change);
        if (change instanceof Change.Rows rows) {
            CapturedTable table = tables.get(rows.table());
            table.health().changedAt(rows.transaction().committed());
            if (!held.take(table, rows)) {
                isolation.attempt(table, () -> writerOf(table).apply(table, rows));
            }
        } else if (change instanceof Change.RequestRefetch request) {
            CapturedTable table = tables.get(request.table());
            if (request.followedInFull()) {
                refetches.defer(table, request.keys());
            } else if (request.updates().isEmpty() || !table.mode().copiesInParts()) {
                request.keys().forEach(key -> refetches.addKey(table, key));
            } else {
                held.take(table, request);
            }
        } else if (change instanceof Change.KeyUpdates keys) {
            held.take(tables.get(keys.table()), keys);
        } else if (change instanceof Change.RequestBackfill request) {
            refetches.backfillInstead(tables.get(request.table()), request.reason());
        } else if (change instanceof Change.Watermark) {
            // A table that was ahead of these changes is no longer so after the watermark.
            held.flush();
        }
        if (held.full() || refetches.full()) {
            held.flush();
            refetches.flush();
        }
        if (departures.full()) {
            departures.flush();
        }
        if (audits.full()) {
            flush();
        }
    }

    /** Hands every change so far to the writer, and only then lets the checkpoint move. */
    public void flush() {
        held.flush();
        liveCascades.flush();
        refetches.flush();
        departures.flush();
        keyless.flush();
        dual.flush();
        audits.flush();
        commitTimes.clear();
        if (keyless.blockingCheckpoint().isEmpty()) {
            checkpointer.propose();
        }
    }

    /** The same before a barrier. No row may wait for a backfill through a change of its table. */
    public void flushAll(List<SchemaChange> changes) {
        changes.stream()
                .flatMap(change -> tables.find(SchemaFollower.subject(change)).stream())
                .forEach(CapturedTable::stopBackfill);
        keyless.blockingCheckpoint().forEach(CapturedTable::stopBackfill);
        flush();
        departures.flushAll();
    }
}
