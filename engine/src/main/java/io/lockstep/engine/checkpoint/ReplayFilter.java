package io.lockstep.engine.checkpoint;

import io.lockstep.config.Settings;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.UsageLookUp;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.source.StreamStart;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.ReplayStart;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.LandedRows;
import io.lockstep.writer.rows.VersionRange;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.RowMetadata;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps a run from writing again what an earlier one wrote after its last checkpoint. Readers would see rows go back,
 * and materialized views would get them twice.
 *
 * <p>The stream's row changes are counted, below a ceiling that is saved beforehand. The replay lasts until the count
 * passes the ceiling that the run began with, or until a watermark or a logged barrier. The checkpoint stands still
 * meanwhile, so a further crash finds the rows of both runs.
 */
public final class ReplayFilter implements ChunkWriter.Filter {
    /** So many changes take about a second in a backlog, so that checkpoints mostly raise the ceiling in time. */
    private static final long HEADROOM = 250_000;

    private static final String REASON = "a replay could not tell what the replica had";

    private final OffsetStore store;
    private final ClickHouse clickHouse;
    private final CapturedTables tables;
    private final VersionSequencer versions;
    /** Whether the replica holds what no backfill could bring back. */
    private final boolean irreplaceable;

    private final Map<TargetTable, Optional<TableReplay>> seen = new HashMap<>();
    private final Set<TargetTable> skippedWhole = new HashSet<>();
    private final Map<TargetTable, Long> unconfirmed = new HashMap<>();
    private final ReplicaCatalog catalog;
    private final UsageLookUp usage;
    private final long lastEarlierVersion;
    private final boolean knowsEarlierRuns;
    private final int mostRows;
    private ReplayStart start;
    private long delivered;
    private long ceiling;
    private long headroom = HEADROOM;
    private int room;
    private boolean active;

    public ReplayFilter(
            Settings settings,
            OffsetStore store,
            ClickHouse clickHouse,
            CapturedTables tables,
            VersionSequencer versions,
            StreamStart from) {
        this.store = store;
        this.clickHouse = clickHouse;
        this.tables = tables;
        this.versions = versions;
        this.catalog = new ReplicaCatalog(clickHouse);
        this.usage = new UsageLookUp(catalog, table -> 0, System::nanoTime);
        this.irreplaceable = settings.keepsPastRows();
        this.mostRows = (int) (Math.min(settings.tuning().bufferBytes() / 2, 1L << 30) / LandedRows.BYTES_PER_ROW);
        this.room = mostRows;
        this.start = store.replayStart().orElse(new ReplayStart(0, 0));
        this.delivered = start.changes();
        this.ceiling = store.changeCeiling();
        this.lastEarlierVersion = store.ceiling();
        this.knowsEarlierRuns = from instanceof StreamStart.Fresh
                || (from instanceof StreamStart.Resume && store.replayStart().isPresent());
        this.active = from instanceof StreamStart.Resume && store.replayStart().isPresent() && ceiling > delivered;
    }

    /** Sees each change before it is applied. {@code flush} writes the rows that are still due for earlier ones. */
    public void take(Change change, Runnable flush) {
        int changes = count(change);
        boolean aboveCeiling = delivered + changes > ceiling;
        if (active && (aboveCeiling || endsReplay(change))) {
            flush.run();
            conclude();
            active = false;
        } else if (active && isSaved(change)) {
            // The checkpoint has to move here, so the rest is a replay of its own, over the same earlier rows.
            flush.run();
            conclude();
            start = new ReplayStart(delivered, start.version());
        }
        if (aboveCeiling) {
            ceiling = delivered + changes + HEADROOM;
            store.batch().changeCeiling(ceiling).save();
        }
        versions.countFrom(delivered);
        delivered += changes;
    }

    /** Whether tables may still hold rows from ahead of the stream. */
    public boolean active() {
        return active;
    }

    @Override
    public boolean skips(TargetTable target, Row row, RowMetadata metadata) {
        if (!active) {
            return false;
        }
        TableReplay table = seen.computeIfAbsent(target, this::load).orElse(null);
        if (table != null) {
            return table.has(row, metadata, delivered);
        }
        if (irreplaceable || metadata.origin() == RowMetadata.Origin.READ) {
            return false;
        }
        skippedWhole.add(target);
        return true;
    }

    /** Whether the saved state tells how far an earlier run may have got. That of an import or of format 1 does not. */
    public boolean knowsEarlierRuns() {
        return knowsEarlierRuns;
    }

    /** Whether an earlier run has written rows to this table that the replay may not have passed. */
    public boolean isAhead(TargetTable target) {
        return active
                && seen.computeIfAbsent(target, this::load)
                        .map(TableReplay::hasRows)
                        .orElse(true);
    }

    /** No further change comes, so the next save tells the next run exactly how far this one got. */
    public void stop() {
        headroom = 0;
    }

    /**
     * Leaves out of a range the earlier runs' rows that the source has delivered again. While the replay lasts, that is
     * said of the live rows alone.
     */
    public VersionRange withoutConfirmed(VersionRange range) {
        long first = seen.getOrDefault(range.target(), Optional.empty())
                .map(table -> table.firstUnconfirmed(true))
                .orElseGet(() -> unconfirmed.getOrDefault(range.target(), 0L));
        return range.except(start.version(), Math.min(first - 1, lastEarlierVersion));
    }

    /** For a checkpoint where the stream stands now, between two transactions. Empty if there can be none. */
    Optional<ReplayStart> here() {
        if (active) {
            return delivered == start.changes() ? Optional.of(start) : Optional.empty();
        }
        return Optional.of(new ReplayStart(delivered, versions.last()));
    }

    long delivered() {
        return delivered;
    }

    /** The batch must be saved before the next change. */
    void writeTo(OffsetStore.Batch batch) {
        if (!active) {
            ceiling = delivered + headroom;
            batch.changeCeiling(ceiling);
        }
    }

    private static int count(Change change) {
        if (change instanceof Change.Rows rows) {
            return rows.changes().size();
        } else if (change instanceof Change.RequestRefetch request) {
            return request.keys().size();
        }
        return change instanceof Change.KeyUpdates keys ? keys.updates().size() : 0;
    }

    /** An earlier run would have saved the position past a logged barrier before it wrote any later row. */
    private static boolean endsReplay(Change change) {
        return change instanceof Change.Watermark
                || (change instanceof Change.Barrier barrier && barrier.logged() && isSaved(barrier))
                || (change instanceof Change.TableList list && (list.fork() != null || list.gap() != null));
    }

    private static boolean isSaved(Change change) {
        return change instanceof Change.Barrier barrier && !barrier.changes().isEmpty();
    }

    /** Requests what the skips so far may have left wrong. */
    private void conclude() {
        skippedWhole.forEach(target -> backfill(target, new BackfillRequest.Whole()));
        seen.forEach((target, loaded) -> loaded.ifPresent(table -> {
            table.inDoubt().ifPresent(scope -> backfill(target, scope));
            unconfirmed.put(target, table.firstUnconfirmed(false));
        }));
        skippedWhole.clear();
        seen.clear();
        room = mostRows;
    }

    /** Empty if the rows are too many to hold. */
    private Optional<TableReplay> load(TargetTable target) {
        if (feedsViews(target)) {
            clickHouse.refuseLateInserts(target.table().name());
        }
        VersionRange earlier = new VersionRange(target, start.version(), lastEarlierVersion);
        return LandedRows.read(clickHouse, earlier, room).map(landed -> {
            room -= landed.size();
            // Rows that were read from the source take the slots after the last change's.
            return new TableReplay(target, landed, ceiling + HEADROOM);
        });
    }

    /** A live table beside its shadow table, and the audit table, are no table's target. */
    private boolean feedsViews(TargetTable target) {
        return tables.find(target.schema().id())
                .filter(table -> table.bound() && table.target().equals(target))
                .map(table -> usage.of(table, tables.all().stream().filter(CapturedTable::bound))
                        .feedsViews())
                .orElseGet(() -> catalog.feedsViews(target.table().name()));
    }

    private void backfill(TargetTable target, BackfillRequest.Scope scope) {
        tables.find(target.schema().id()).ifPresent(table -> backfill(table, scope));
    }

    private void backfill(CapturedTable table, BackfillRequest.Scope scope) {
        table.requestRecurringBackfill(REASON, scope);
        if (!table.schema().foreignKeys().isEmpty()) {
            // A cascade finds this table's children through its rows.
            tables.backfillDescendants(table, REASON);
        }
    }
}
