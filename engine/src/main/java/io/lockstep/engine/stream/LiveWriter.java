package io.lockstep.engine.stream;

import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.engine.table.LiveTable;
import io.lockstep.engine.table.Replica;
import io.lockstep.engine.table.TableRefusals;
import io.lockstep.engine.task.Batches;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.UnfitValue;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Writes one table's changes to its live table during a rebuild, as far as that can hold them. Where the two sides tell
 * rows apart differently, changes are queued, and the rows that they replace are looked up in one query.
 */
final class LiveWriter {
    private static final long MOST_BYTES = 1 << 20;
    private static final int MOST_CHILDREN = 100_000;
    /** Every other table waits for a look-up, so one that scans a large table is not worth its result. */
    private static final Duration LONGEST_LOOKUP = Duration.ofSeconds(5);

    private final CapturedTable table;
    private final LiveTable state;
    private final LiveColumns columns;
    private final TargetTable target;
    private final Replica replica;
    private final ReplicaReader reader;
    private final ChunkWriter writer;
    private final ChunkWriter.TableBuffer buffer;
    private final StatusTracker status;
    private final boolean sourceKeyless;
    private final int[] sourceKey;
    private final int[] ownKey;
    private final boolean sameIdentity;
    private final List<Queued> queued = new ArrayList<>();
    private long bytes;

    /** @param optional whether it is a tombstone whose row need not be there */
    private record Queued(Row row, RowMetadata metadata, boolean optional) {}

    /** A row as it reads back from the live table. */
    private record Stored(Row row, RowId id) {}

    LiveWriter(CapturedTable table, LiveColumns columns, Replica replica, ChunkWriter writer, StatusTracker status) {
        this.table = table;
        this.state = table.live();
        this.columns = columns;
        this.target = columns.target();
        this.replica = replica;
        this.reader = new ReplicaReader(replica.clickHouse(), replica.dialect(), target, false);
        this.writer = writer;
        this.buffer =
                writer.buffer(target, rows -> {}, new TableRefusals(() -> false, (failure, rows) -> refused(failure)));
        this.status = status;
        TableSchema schema = target.schema();
        this.sourceKeyless = table.schema().keyless();
        this.sourceKey = schema.indexes(columns.sourceKey());
        this.ownKey = schema.indexes(schema.key());
        this.sameIdentity = !sourceKeyless
                && target.tombstoneNeedsOnlyKey()
                && Set.copyOf(columns.sourceKey()).equals(Set.copyOf(schema.key()));
    }

    /** @param replaying whether the table may be ahead of this change, so that no look-up can be trusted */
    void write(Row sourceRow, RowMetadata metadata, boolean replaying) {
        if (state.stopped()) {
            return;
        }
        Row row = sourceRow.project(columns.picked());
        if (!metadata.deleted() && !columns.keeps(row)) {
            miss();
        } else if (sameIdentity || (sourceKeyless && ownKey.length == 0 && !metadata.deleted())) {
            store(row, metadata);
        } else if (replaying || !(metadata.deleted() || columns.fits(row))) {
            miss();
        } else {
            queued.add(new Queued(row, metadata, false));
            bytes += row.weight();
            if (bytes > MOST_BYTES) {
                flush();
            }
        }
    }

    /** The next {@link #flush} looks its row up. */
    void writeIfPresent(Row sourceRow, RowMetadata tombstone) {
        queued.add(new Queued(sourceRow.project(columns.picked()), tombstone, true));
    }

    void flush() {
        List<Queued> changes = List.copyOf(queued);
        queued.clear();
        bytes = 0;
        if (changes.isEmpty() || state.stopped()) {
            return;
        }
        writer.drain();
        long began = System.nanoTime();
        Map<Row, Deque<Stored>> bySourceKey = new HashMap<>();
        Set<Row> taken = new HashSet<>();
        try {
            lookUp(changes, stored -> remember(stored, bySourceKey, taken));
        } catch (StatementRejected | Problem.Refusal failure) {
            refused(failure);
        }
        changes.forEach(change -> apply(change, bySourceKey, taken));
        if (System.nanoTime() - began > LONGEST_LOOKUP.toNanos()) {
            stop("Its rows take too long to find by the new key.");
        }
    }

    /**
     * The source's keys of the rows that refer to one of a parent's values. Empty if those cannot be found here, or are
     * too many.
     */
    List<Row> keysReferringTo(CascadeEdge edge, Set<Row> values, Spellings spellings) {
        Optional<List<String>> referring = columns.named(
                        table.schema(), edge.key().columns())
                .filter(names -> Collections.disjoint(names, state.state().converted()));
        // Under other masks, its keys may be none that the shadow table may get.
        boolean shapedAlike =
                state.state().schema().shaping().equals(table.schema().shaping());
        if (referring.isEmpty() || !shapedAlike || state.stopped()) {
            miss();
            return List.of();
        }
        flush();
        writer.drain();
        List<String> key = columns.named(table.schema(), table.schema().key()).orElseThrow();
        List<Row> keys = new ArrayList<>();
        Batches.of(
                spellings.in(target, referring.get(), edge, values).values().stream()
                        .flatMap(Set::stream)
                        .toList(),
                some -> replica.rows()
                        .find(target, key, replica.rows().matching(target, referring.get(), some), row -> {
                            if (keys.size() <= MOST_CHILDREN) {
                                keys.add(row);
                            }
                        }));
        if (keys.size() > MOST_CHILDREN) {
            miss();
            return List.of();
        }
        return keys;
    }

    private void refused(RuntimeException failure) {
        stop(String.valueOf(failure.getMessage()));
    }

    private void lookUp(List<Queued> changes, Consumer<Stored> found) {
        List<String> key = target.schema().key();
        boolean indexed = !key.isEmpty() && columns.sourceKey().containsAll(key);
        ReplicaRows.Filter filter = (key.isEmpty() ? ReplicaRows.Filter.NONE : matching(key, ownKey, changes))
                .or(indexed ? ReplicaRows.Filter.NONE : matching(columns.sourceKey(), sourceKey, changes));
        if (key.isEmpty()) {
            reader.liveWithIds(filter, (row, id) -> found.accept(new Stored(row, id)));
        } else {
            reader.live(filter, row -> found.accept(new Stored(row, RowId.NONE)));
        }
    }

    private ReplicaRows.Filter matching(List<String> names, int[] indexes, List<Queued> changes) {
        return replica.rows()
                .matching(
                        target,
                        names,
                        changes.stream()
                                .map(change -> change.row().project(indexes))
                                .toList());
    }

    private void remember(Stored stored, Map<Row, Deque<Stored>> bySourceKey, Set<Row> taken) {
        bySourceKey
                .computeIfAbsent(stored.row().project(sourceKey), none -> new ArrayDeque<>())
                .add(stored);
        if (ownKey.length > 0) {
            taken.add(stored.row().project(ownKey));
        }
    }

    private void apply(Queued change, Map<Row, Deque<Stored>> bySourceKey, Set<Row> taken) {
        if (state.stopped()) {
            return;
        }
        long version = change.metadata().version();
        boolean deleted = change.metadata().deleted();
        Row row = reader.expected(change.row());
        Deque<Stored> same = bySourceKey.getOrDefault(row.project(sourceKey), new ArrayDeque<>());
        Stored old = sourceKeyless && !deleted ? null : same.peek();
        if (old == null && change.optional()) {
            return;
        }
        boolean keepsKey = old != null && old.row().agrees(row, ownKey);
        if (deleted ? old == null : !keepsKey && taken.contains(row.project(ownKey))) {
            // Two of the source's rows would become one, or this is the end of such a row.
            miss();
            return;
        }
        RowId id = new RowId(version, 0);
        if (old != null) {
            same.remove();
            taken.remove(old.row().project(ownKey));
            if (ownKey.length == 0) {
                store(old.row(), RowMetadata.retirement(version, old.id(), id));
            } else if (deleted || !target.replaces(old.row(), row)) {
                store(old.row(), RowMetadata.tombstone(version));
            }
        }
        if (!deleted) {
            RowMetadata live = ownKey.length == 0 ? RowMetadata.live(version, id) : RowMetadata.live(version);
            store(change.row(), live.committedAt(change.metadata().committed()));
            remember(new Stored(row, id), bySourceKey, taken);
        }
    }

    private void store(Row row, RowMetadata metadata) {
        try {
            buffer.write(row, metadata);
        } catch (UnfitValue unfit) {
            miss();
        }
    }

    /** With no key in the source, an update is a delete and an insert, and half of it would leave a wrong count. */
    private void miss() {
        if (sourceKeyless) {
            stop("It cannot hold one of the changes.");
        } else if (!state.state().missed()) {
            status.warn(table.replica() + " cannot hold every change. Those show once it has been rebuilt.");
            state.missed();
        }
    }

    private void stop(String cause) {
        if (!state.stopped()) {
            status.warn(table.replica() + " gets no more changes until it has been rebuilt. " + cause);
            state.stop();
        }
    }
}
