package io.lockstep.engine.stream;

import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.store.BackfillRequest;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Rows whose new values neither the log nor the replica has. They are refetched from the source before the checkpoint
 * passes their cause, and their table is ahead of the stream until the next watermark.
 */
public final class RefetchQueue {
    private static final String REASON = "changes that the log leaves out";
    private static final long FULL_BYTES = 4 << 20;

    private final CapturedTables tables;
    private final RowRefetcher refetcher;
    private final Isolation isolation;
    private final Checkpointer checkpointer;
    private final Watermarks watermarks;
    private final VersionSequencer versions;
    private final boolean keepsRows;
    private final Map<CapturedTable, Set<Row>> pending = new LinkedHashMap<>();
    private final Map<CapturedTable, List<Row>> deferred = new LinkedHashMap<>();
    private long bytes;

    public RefetchQueue(
            CapturedTables tables,
            RowRefetcher refetcher,
            Isolation isolation,
            Checkpointer checkpointer,
            Watermarks watermarks,
            VersionSequencer versions,
            boolean keepsRows) {
        this.keepsRows = keepsRows;
        this.tables = tables;
        this.refetcher = refetcher;
        this.isolation = isolation;
        this.checkpointer = checkpointer;
        this.watermarks = watermarks;
        this.versions = versions;
    }

    void addRow(CapturedTable table, Row row) {
        addKey(table, row.project(table.schema().indexes(table.schema().key())));
    }

    public void addKey(CapturedTable table, Row key) {
        if (!table.mode().copiesInParts()) {
            backfillInstead(table, REASON);
        } else if (pending.computeIfAbsent(table, this::open).add(key)) {
            bytes += key.weight();
        }
    }

    /** Has these rows backfilled instead, so that only those that differ are written, once the stream has passed the read. */
    void defer(CapturedTable table, List<Row> keys) {
        if (keepsRows) {
            // A backfill of many keys becomes one of the whole table, which would delete no row here.
            keys.forEach(key -> addKey(table, key));
        } else if (table.needsBackfill()) {
            deferred.computeIfAbsent(table, any -> new ArrayList<>()).addAll(keys);
            bytes += keys.stream().mapToLong(Row::weight).sum();
        } else {
            // At once, so that no later change goes by the replica's rows.
            backfillKeys(table, keys);
        }
    }

    public void backfillInstead(CapturedTable table, String reason) {
        table.requestRecurringBackfill(reason, new BackfillRequest.Whole());
        tables.backfillDescendants(table, "a foreign key's cascade");
    }

    public boolean full() {
        return bytes > FULL_BYTES;
    }

    public void flush() {
        pending.forEach((table, keys) -> {
            readingAhead(table);
            isolation.attempt(table, () -> refetch(table, List.copyOf(keys)));
        });
        pending.clear();
        deferred.forEach(RefetchQueue::backfillKeys);
        deferred.clear();
        bytes = 0;
    }

    /** The table is about to get values from a read of the source. */
    void readingAhead(CapturedTable table) {
        boolean saved = table.readAheadOf(watermarks.saved());
        table.readUntil(watermarks.next());
        checkpointer.readAhead(versions.last());
        if (!saved) {
            // A replay must know that it cannot go by this table's rows.
            checkpointer.save();
        }
    }

    private Set<Row> open(CapturedTable table) {
        // Its rows are wrong from now on, and not only from their read.
        readingAhead(table);
        return new HashSet<>();
    }

    private void refetch(CapturedTable table, List<Row> keys) {
        try {
            // A backfill may yet land a row in a place that a look-up would miss now.
            if (!table.loading() || table.target().tombstoneNeedsOnlyKey()) {
                refetcher.byKey(table, keys);
                return;
            }
        } catch (Problem.SchemaChanged ahead) {
            // The backfill waits until the stream has come to that change.
        }
        backfillKeys(table, keys);
    }

    private static void backfillKeys(CapturedTable table, List<Row> keys) {
        table.requestRecurringBackfill(
                REASON,
                BackfillRequest.Matching.of(table.schema(), table.schema().key(), keys));
    }
}
