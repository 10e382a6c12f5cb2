package io.lockstep.engine.stream;

import static java.util.stream.Collectors.partitioningBy;

import io.lockstep.engine.backfill.Backfill;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.Transaction;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.rows.KeylessOverlap;
import io.lockstep.writer.rows.KeylessRows;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Applies the stream's changes to tables with no key. Deletes wait, to look their rows up in one go. */
public final class KeylessWriter {
    private static final long MOST_BYTES = 16 << 20;
    private static final int LOOKUP_ROWS = 20_000;

    private final RowWriter rows;
    private final ChunkWriter writer;
    private final KeylessRows replica;
    private final LostCommits lost;
    private final Reconciler reconciler;
    private final Journal journal;
    private final boolean ignoreDeletes;
    private final Map<CapturedTable, List<Deletion>> waiting = new LinkedHashMap<>();
    private long bytes;

    /** @param held whether the snapshot of the copy under way holds it, so that it concerns the old rows alone */
    private record Deletion(Row row, RowId change, long version, boolean held) {}

    public KeylessWriter(
            RowWriter rows,
            ChunkWriter writer,
            KeylessRows replica,
            LostCommits lost,
            Journal journal,
            boolean ignoreDeletes) {
        this.reconciler = rows.reconciler();
        this.journal = journal;
        this.lost = lost;
        this.rows = rows;
        this.writer = writer;
        this.replica = replica;
        this.ignoreDeletes = ignoreDeletes;
    }

    public void apply(CapturedTable table, Change.Rows changes) {
        boolean held = held(table, changes.transaction());
        if ((held && !reconciler.overlaps(table)) || awaitsSnapshot(table)) {
            return;
        }
        RowId id = RowId.first(changes.transaction()).plus(changes.ordinal());
        for (RowChange change : changes.changes()) {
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
            waiting.keySet().stream()
                    .map(CapturedTable::copy)
                    .filter(Objects::nonNull)
                    .forEach(Backfill::awaitLoaded);
            settle();
        }
    }

    /** Deletes wait on while a copy is loading their rows. The checkpoint may pass those: a crash restarts that copy. */
    public void settle() {
        for (CapturedTable table : List.copyOf(waiting.keySet())) {
            if (!table.loading()) {
                List<Deletion> deletions = take(table);
                retireAll(table, deletions.stream().filter(Deletion::held).toList());
                if (table.copy() == null) {
                    endOverlap(table, KeylessOverlap::abandon);
                }
                retireAll(
                        table,
                        deletions.stream().filter(deletion -> !deletion.held()).toList());
            }
        }
    }

    /** Just before a snapshot is taken, which holds the deletes that still wait. */
    public void prepareCopy(CapturedTable table) {
        if (reconciler.overlaps(table)) {
            settle();
            endOverlap(table, KeylessOverlap::abandon);
        }
        take(table);
        reconciler.openShadow(table);
    }

    /** Leaves one of each row that a copy has written a second time. */
    public void endOverlap(CapturedTable table, Function<KeylessOverlap, List<Step>> steps) {
        if (table.overlap().copy() != 0) {
            retireAll(table, takeHeld(table));
            writer.drain();
            KeylessOverlap overlap = overlap(table);
            table.overlap(0, table.overlap().unfilled());
            journal.run(table.shape().keyless() ? steps.apply(overlap) : List.of());
        }
    }

    /** The tables whose waiting deletes the checkpoint must not pass: a new copy would take their rows for kept ones. */
    public List<CapturedTable> holdingBack() {
        return waiting.keySet().stream().filter(reconciler::overlaps).toList();
    }

    private static KeylessOverlap overlap(CapturedTable table) {
        return new KeylessOverlap(
                table.target(), table.overlap().copy(), table.overlap().unfilled());
    }

    private List<Deletion> takeHeld(CapturedTable table) {
        Map<Boolean, List<Deletion>> byHeld = take(table).stream().collect(partitioningBy(Deletion::held));
        byHeld.getOrDefault(false, List.of()).forEach(deletion -> await(table, deletion));
        return byHeld.getOrDefault(true, List.of());
    }

    private void retireAll(CapturedTable table, List<Deletion> deletions) {
        for (int from = 0; from < deletions.size() && !awaitsSnapshot(table); from += LOOKUP_ROWS) {
            List<Deletion> missed = retire(
                    table,
                    table.shape().names(),
                    deletions.subList(from, Math.min(deletions.size(), from + LOOKUP_ROWS)));
            KeylessOverlap overlap = overlap(table);
            if (!missed.isEmpty()
                    && !overlap.unfilled().isEmpty()
                    && !overlap.filled().isEmpty()) {
                missed = retire(table, overlap.filled(), missed);
            }
            if (missed.stream().anyMatch(deletion -> !deletion.held())) {
                table.oweRecurring("a deleted row was not in the replica", new BackfillRequest.Whole());
            }
        }
    }

    private boolean held(CapturedTable table, Transaction transaction) {
        Backfill copy = table.copy();
        Snapshot.Holds holds = copy == null ? Snapshot.Holds.NO : copy.holds(transaction);
        if (holds == Snapshot.Holds.UNKNOWN) {
            table.stopCopy();
        }
        return holds == Snapshot.Holds.YES;
    }

    private boolean awaitsSnapshot(CapturedTable table) {
        return table.shadow() != null && table.copy() == null && !reconciler.overlaps(table);
    }

    private void insert(CapturedTable table, Row row, RowId id, boolean held) {
        rows.write(
                table,
                row,
                RowMetadata.live(
                        held ? table.overlap().copy() - 1 : rows.versions().next(), id));
    }

    private void delete(CapturedTable table, Row row, RowId id, boolean held) {
        await(table, new Deletion(row, id, rows.versions().next(), held));
    }

    private void await(CapturedTable table, Deletion deletion) {
        waiting.computeIfAbsent(table, none -> new ArrayList<>()).add(deletion);
        bytes += deletion.row().weight();
    }

    private List<Deletion> take(CapturedTable table) {
        List<Deletion> deletions = Objects.requireNonNullElse(waiting.remove(table), List.of());
        deletions.forEach(deletion -> bytes -= deletion.row().weight());
        return deletions;
    }

    private ReplicaRows.Filter candidates(CapturedTable table, boolean held) {
        if (table.overlap().copy() == 0) {
            return lost.beyondSuspicion(table);
        }
        return held ? overlap(table).before() : overlap(table).since();
    }

    /** Gives those that have no twin in these columns. All of them are held, or none. */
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
        Iterator<Optional<RowId>> twins = (due.isEmpty()
                        ? List.<Optional<RowId>>of()
                        : replica.findIdentical(table.target(), compared, due, candidates(table, held)))
                .iterator();
        for (int i = 0; i < deletions.size(); i++) {
            Deletion deletion = deletions.get(i);
            // A replay writes its tombstone again, which shows that the source still has the delete.
            replayed.get(i)
                    .or(twins::next)
                    .ifPresentOrElse(
                            twin -> rows.write(
                                    table,
                                    deletion.row(),
                                    RowMetadata.retirement(deletion.version(), twin, deletion.change())),
                            () -> missed.add(deletion));
        }
        return missed;
    }
}
