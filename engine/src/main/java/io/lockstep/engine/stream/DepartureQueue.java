package io.lockstep.engine.stream;

import static java.util.Objects.requireNonNull;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.Isolation;
import io.lockstep.engine.task.Batches;
import io.lockstep.model.Row;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Tombstones for rows of a filtered table, where the log does not tell whether the row passed the filter. Each is written
 * only if the replica has its row, since the key of any other must not reach ClickHouse.
 *
 * <p>A running backfill may have read such a row, and have yet to write it. So a tombstone is also written if a finished
 * read has its key, and is held for the reads that finish later. No read is written before a flush has followed it.
 */
public final class DepartureQueue {
    private static final long MOST_BYTES = 16 << 20;

    private final RowWriter rows;
    private final ChunkWriter writer;
    private final ReplicaRows replica;
    private final Isolation isolation;

    private final Map<CapturedTable, Map<Row, RowMetadata>> queued = new LinkedHashMap<>();
    private final Map<CapturedTable, Map<Row, RowMetadata>> held = new LinkedHashMap<>();
    private long bytes;

    public DepartureQueue(RowWriter rows, ChunkWriter writer, ReplicaRows replica, Isolation isolation) {
        this.rows = rows;
        this.writer = writer;
        this.replica = replica;
        this.isolation = isolation;
    }

    /** Writes or queues a tombstone for a row of which only the key is known. */
    void add(CapturedTable table, Row row, RowMetadata tombstone) {
        if (table.schema().shaping().filtered()) {
            Row key = table.target().keyOf(row);
            queued.computeIfAbsent(table, none -> new HashMap<>()).put(key, tombstone);
            bytes += key.weight();
        } else {
            rows.write(table, row, tombstone);
        }
    }

    public boolean full() {
        return bytes > MOST_BYTES;
    }

    public void flush() {
        if (full()) {
            held.keySet().forEach(CapturedTable::stopBackfill);
        }
        held.keySet().removeIf(table -> !table.backfillRunning());
        held.forEach(this::writeStaged);
        if (!queued.isEmpty()) {
            // In this order, since a read is no longer staged once it is written.
            queued.forEach(this::writeStaged);
            writer.drain();
            queued.forEach((table, tombstones) -> {
                writePresent(table, tombstones);
                tombstones.forEach((key, tombstone) ->
                        rows.dual().writeIfPresent(table, table.target().withKey(key), tombstone));
                if (table.backfillRunning() && !tombstones.isEmpty()) {
                    held.computeIfAbsent(table, none -> new HashMap<>()).putAll(tombstones);
                }
            });
            queued.clear();
        }
        if (bytes > 0) {
            bytes = held.values().stream()
                    .flatMap(keys -> keys.keySet().stream())
                    .mapToLong(Row::weight)
                    .sum();
        }
    }

    /** Leaves nothing waiting, as before a schema change. Backfills that stop for that keep their progress. */
    public void flushAll() {
        Stream.concat(queued.keySet().stream(), held.keySet().stream()).forEach(CapturedTable::stopBackfill);
        flush();
    }

    /** Leaves the others in the map. */
    private void writeStaged(CapturedTable table, Map<Row, RowMetadata> tombstones) {
        if (table.backfillRunning()) {
            List<Row> staged =
                    tombstones.keySet().stream().filter(table::hasStaged).toList();
            isolation.attempt(
                    table, () -> staged.forEach(key -> write(table, key, requireNonNull(tombstones.remove(key)))));
        }
    }

    /** Leaves the others in the map. */
    private void writePresent(CapturedTable table, Map<Row, RowMetadata> tombstones) {
        boolean written = isolation.attempt(
                table,
                () -> Batches.of(List.copyOf(tombstones.keySet()), keys -> {
                    List<String> names = table.schema().key();
                    List<Row> present = new ArrayList<>();
                    replica.find(table.target(), names, replica.matching(table.target(), names, keys), present::add);
                    // A key may read back in another form than the source gave it.
                    for (Row key : new HashSet<>(keys).containsAll(present) ? new HashSet<>(present) : keys) {
                        write(table, key, requireNonNull(tombstones.remove(key)));
                    }
                }));
        if (!written) {
            // The backfill of a suspended table makes up for them.
            tombstones.clear();
        }
    }

    private void write(CapturedTable table, Row key, RowMetadata tombstone) {
        rows.write(table, table.target().withKey(key), tombstone);
    }
}
