package io.lockstep.engine.stream;

import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.WriteMode;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.TableState;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.rows.KeylessOverlap;
import io.lockstep.writer.rows.KeylessRows;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Writes tables with no key. Each row gets an id from its transaction, and a delete retires one identical row. Deletes
 * are queued, so that their rows are looked up in one query.
 */
public final class KeylessWriter implements TableWriter {
    private static final long MOST_BYTES = 16 << 20;
    private static final int LOOKUP_ROWS = 20_000;

    private final RowWriter rows;
    private final ChunkWriter writer;
    private final KeylessRows replica;
    private final LostCommits lost;
    private final Reconciler reconciler;
    private final Checkpointer checkpointer;
    private final Journal journal;
    private final boolean ignoreDeletes;
    private final Map<CapturedTable, List<Deletion>> queued = new LinkedHashMap<>();
    private long bytes;

    /** @param held whether the running backfill's snapshot holds it, so that it concerns the old rows alone */
    private record Deletion(Row row, RowId change, long version, boolean held) {}

    public KeylessWriter(
            RowWriter rows,
            ChunkWriter writer,
            KeylessRows replica,
            LostCommits lost,
            Reconciler reconciler,
            Checkpointer checkpointer,
            Journal journal,
            boolean ignoreDeletes) {
        this.rows = rows;
        this.writer = writer;
        this.replica = replica;
        this.lost = lost;
        this.reconciler = reconciler;
        this.checkpointer = checkpointer;
        this.journal = journal;
        this.ignoreDeletes = ignoreDeletes;
    }

    @Override
    public void apply(CapturedTable table, Change.Rows changes) {
        Snapshot.Holds holds = table.snapshotHolds(changes);
        if (holds == Snapshot.Holds.UNKNOWN) {
            table.stopBackfill();
        }
        boolean held = holds == Snapshot.Holds.YES;
        RowId id = RowId.first(changes.transaction()).plus(changes.ordinal());
        for (RowChange change : changes.changes()) {
            rows.versions().nextChange();
            if (change instanceof RowChange.Insert insert) {
                insert(table, insert.after(), id, held);
            } else if (change instanceof RowChange.Update update) {
                delete(table, update.before(), id, held);
                insert(table, update.after(), id, held);
            } else if (!ignoreDeletes) {
                delete(table, ((RowChange.Delete) change).before(), id, held);
            }
            id = id.plus(1);
        }
        if (bytes > MOST_BYTES) {
            queued.keySet().forEach(CapturedTable::awaitLoaded);
            flush();
        }
    }

    /** A table that has rows or views is corrected where it stands, if its ids are sound. Any other is filled as a shadow table. */
    @Override
    public BackfillRequest.Progress prepareBackfill(CapturedTable table, BackfillRequest request) {
        if (table.shadow() == null && !keepsRows(table) && !table.health().idsMayRecur()) {
            flush();
            writer.drain();
            if (replica.rows().contents(table.target(), 0).anyRows()
                    || reconciler.replica().catalog().feedsViews(table.destination())) {
                return rows.newBackfill();
            }
            // The live table is empty, and stays so: a part of the rows would mislead.
            table.live().stop();
        }
        if (keepsRows(table)) {
            flush();
            endOverlap(table, KeylessOverlap::abandon);
        }
        take(table);
        reconciler.openShadow(table, keepsRows(table));
        BackfillRequest.Progress progress = rows.newBackfill();
        if (keepsRows(table)) {
            // Saved before the first row, so that a crash leaves none unaccounted for.
            table.overlap(progress.version(), table.overlap().unfilled());
            checkpointer.save();
        }
        return progress;
    }

    @Override
    public void finishBackfill(CapturedTable table) {
        rows.dual().flush();
        if (keepsRows(table)) {
            endOverlap(table, KeylessOverlap::finish);
            table.overlap(0, List.of());
        }
    }

    /** Deletes stay queued while a backfill loads their rows. The checkpoint may pass those: a crash restarts it. */
    public void flush() {
        for (CapturedTable table : List.copyOf(queued.keySet())) {
            if (!table.loading()) {
                List<Deletion> deletions = take(table);
                reconciler.isolation().attempt(table, () -> flush(table, deletions));
            }
        }
    }

    private void flush(CapturedTable table, List<Deletion> deletions) {
        retireAll(table, deletions.stream().filter(Deletion::held).toList());
        if (!table.backfillRunning()) {
            endOverlap(table, KeylessOverlap::abandon);
        }
        retireAll(
                table, deletions.stream().filter(Predicate.not(Deletion::held)).toList());
    }

    /** The tables whose queued deletes the checkpoint must not pass: a new backfill would take their rows for kept ones. */
    public List<CapturedTable> blockingCheckpoint() {
        return queued.keySet().stream().filter(KeylessWriter::keepsRows).toList();
    }

    /** Leaves one of each row that a backfill has written a second time. */
    private void endOverlap(CapturedTable table, Function<KeylessOverlap, List<Step>> steps) {
        if (table.overlap().copy() != 0) {
            List<Deletion> deletions = take(table);
            deletions.stream().filter(Predicate.not(Deletion::held)).forEach(deletion -> enqueue(table, deletion));
            retireAll(table, deletions.stream().filter(Deletion::held).toList());
            writer.drain();
            KeylessOverlap overlap = overlap(table);
            table.overlap(0, table.overlap().unfilled());
            journal.run(table.mode() == WriteMode.KEYED ? List.of() : steps.apply(overlap));
        }
    }

    private static boolean keepsRows(CapturedTable table) {
        return table.mode() == WriteMode.KEYLESS_KEEPING_ROWS;
    }

    private static boolean awaitsSnapshot(CapturedTable table) {
        return table.shadow() != null && !table.backfillRunning() && !keepsRows(table);
    }

    private static KeylessOverlap overlap(CapturedTable table) {
        TableState.Overlap saved = table.overlap();
        return new KeylessOverlap(table.target(), saved.copy(), saved.unfilled());
    }

    private void insert(CapturedTable table, Row row, RowId id, boolean held) {
        RowMetadata metadata = RowMetadata.live(rows.versions().ofChange(false), id);
        if (!leftToSnapshot(table, held)) {
            rows.write(table, row, held ? RowMetadata.live(table.overlap().copy() - 1, id) : metadata);
        }
        rows.dual().write(table, row, metadata);
    }

    private void delete(CapturedTable table, Row row, RowId id, boolean held) {
        long version = rows.versions().ofChange(true);
        if (!leftToSnapshot(table, held)) {
            enqueue(table, new Deletion(row, id, version, held));
        }
        rows.dual().write(table, row, RowMetadata.tombstone(version));
    }

    private static boolean leftToSnapshot(CapturedTable table, boolean held) {
        return (held && !keepsRows(table)) || awaitsSnapshot(table);
    }

    private void enqueue(CapturedTable table, Deletion deletion) {
        queued.computeIfAbsent(table, none -> new ArrayList<>()).add(deletion);
        bytes += deletion.row().weight();
    }

    private List<Deletion> take(CapturedTable table) {
        List<Deletion> deletions = Objects.requireNonNullElse(queued.remove(table), List.of());
        deletions.forEach(deletion -> bytes -= deletion.row().weight());
        return deletions;
    }

    private void retireAll(CapturedTable table, List<Deletion> deletions) {
        for (int from = 0; from < deletions.size() && !awaitsSnapshot(table); from += LOOKUP_ROWS) {
            List<Deletion> batch = deletions.subList(from, Math.min(deletions.size(), from + LOOKUP_ROWS));
            List<Deletion> missed = retire(table, table.schema().names(), batch);
            KeylessOverlap overlap = overlap(table);
            if (!missed.isEmpty()
                    && !overlap.unfilled().isEmpty()
                    && !overlap.filled().isEmpty()) {
                missed = retire(table, overlap.filled(), missed);
            }
            if (!missed.stream().allMatch(Deletion::held)) {
                table.requestRecurringBackfill("a deleted row was not in the replica", new BackfillRequest.Whole());
            }
        }
    }

    private ReplicaRows.Filter candidates(CapturedTable table, boolean held) {
        if (table.overlap().copy() == 0) {
            return lost.unsuspectedRows(table);
        }
        return held ? overlap(table).before() : overlap(table).since();
    }

    /** Returns those for which no row is identical in these columns. All of them are held, or none. */
    private List<Deletion> retire(CapturedTable table, List<String> compared, List<Deletion> deletions) {
        List<Deletion> missed = new ArrayList<>();
        boolean held = deletions.get(0).held();
        writer.drain();
        List<Optional<RowId>> replayed = replica.retired(
                table.target(),
                deletions.stream().map(Deletion::change).toList(),
                deletions.stream().map(Deletion::row).toList());
        List<Row> due = IntStream.range(0, deletions.size())
                .filter(i -> replayed.get(i).isEmpty())
                .mapToObj(i -> deletions.get(i).row())
                .toList();
        Iterator<Optional<RowId>> identical = due.isEmpty()
                ? Collections.emptyIterator()
                : replica.findIdentical(table.target(), compared, due, candidates(table, held))
                        .iterator();
        for (int i = 0; i < deletions.size(); i++) {
            Deletion deletion = deletions.get(i);
            // A replay comes to the same tombstone, which shows that the source still has the delete.
            Optional<RowId> match = replayed.get(i).or(identical::next);
            if (match.isPresent()) {
                rows.write(
                        table,
                        deletion.row(),
                        RowMetadata.retirement(deletion.version(), match.get(), deletion.change()));
            } else {
                missed.add(deletion);
            }
        }
        return missed;
    }
}
