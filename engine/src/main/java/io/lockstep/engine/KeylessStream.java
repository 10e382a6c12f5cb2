package io.lockstep.engine;

import java.util.Iterator;
import java.util.stream.IntStream;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.Transaction;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.Debt;
import io.lockstep.writer.ChunkWriter;
import io.lockstep.writer.KeylessRows;
import io.lockstep.writer.RowId;
import io.lockstep.writer.Stamp;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Applies the stream's changes to tables with no key. Deletes wait, to look their rows up in one go. */
final class KeylessStream {
    private static final long MOST_BYTES = 16 << 20;
    private static final int LOOKUP_ROWS = 20_000;

    private final RowWriter rows;
    private final ChunkWriter writer;
    private final KeylessRows replica;
    private final LostCommits lost; private final boolean ignoreDeletes;
    private final Map<Table, List<Deletion>> waiting = new LinkedHashMap<>();
    private long bytes;

    private record Deletion(Row row, RowId change, long version) {}

    KeylessStream(RowWriter rows, ChunkWriter writer, KeylessRows replica, LostCommits lost, boolean ignoreDeletes) { this.lost = lost;
        this.rows = rows;
        this.writer = writer;
        this.replica = replica;
        this.ignoreDeletes = ignoreDeletes;
    }

    void apply(Table table, Change.Rows changes) {
        if (copied(table, changes.transaction())) {
            return;
        }
        RowId id = RowId.first(changes.transaction()).plus(changes.ordinal());
        for (RowChange change : changes.changes()) {
            if (change instanceof RowChange.Insert insert) {
                insert(table, insert.after(), id);
            } else if (change instanceof RowChange.Update update) {
                delete(table, update.before(), id);
                insert(table, update.after(), id);
            } else if (!ignoreDeletes) {
                delete(table, ((RowChange.Delete) change).before(), id);
            }
            id = id.plus(1);
        }
        if (bytes > MOST_BYTES) {
            waiting.keySet().stream().map(Table::copy).filter(Objects::nonNull).forEach(Copy::awaitLoaded);
            settle();
        }
    }

    /** Deletes wait on while a copy is loading their rows. The checkpoint may pass those: a crash restarts that copy. */
    void settle() {
        for (Table table : List.copyOf(waiting.keySet())) {
            if (!table.loading()) {
                List<Deletion> deletions = take(table);
                for (int from = 0; from < deletions.size() && !awaitsSnapshot(table); from += LOOKUP_ROWS) {
                    retire(table, deletions.subList(from, Math.min(deletions.size(), from + LOOKUP_ROWS)));
                }
            }
        }
    }

    /** A snapshot that is taken now holds these deletes. */
    void discard(Table table) {
        take(table);
    }

    private boolean copied(Table table, Transaction transaction) {
        Copy copy = table.copy();
        Snapshot.Holds holds = copy == null ? Snapshot.Holds.NO : copy.holds(transaction);
        if (holds == Snapshot.Holds.UNKNOWN) {
            table.stopCopy();
        }
        return holds == Snapshot.Holds.YES || awaitsSnapshot(table);
    }

    private static boolean awaitsSnapshot(Table table) {
        return table.shadow() != null && table.copy() == null;
    }

    private void insert(Table table, Row row, RowId id) {
        rows.write(table, row, Stamp.live(rows.versions().next(), id));
    }

    private void delete(Table table, Row row, RowId id) {
        waiting.computeIfAbsent(table, none -> new ArrayList<>()).add(new Deletion(row, id, rows.versions().next()));
        bytes += row.weight();
    }

    private List<Deletion> take(Table table) {
        List<Deletion> deletions = Objects.requireNonNullElse(waiting.remove(table), List.of());
        deletions.forEach(deletion -> bytes -= deletion.row().weight());
        return deletions;
    }

    private void retire(Table table, List<Deletion> deletions) {
        writer.drain();
        List<Optional<RowId>> replayed = replica.retired(table.target(), deletions.stream().map(Deletion::change).toList(), deletions.stream().map(Deletion::row).toList());
 List<Row> due = IntStream.range(0, deletions.size()).filter(i -> replayed.get(i).isEmpty()).mapToObj(i -> deletions.get(i).row()).toList();
 Iterator<Optional<RowId>> twins = (due.isEmpty() ? List.<Optional<RowId>>of() : replica.twins(table.target(), due, lost.beyondSuspicion(table))).iterator();
 for (int i = 0; i < deletions.size(); i++) {
   Deletion deletion = deletions.get(i);
   // A replay writes its tombstone again, which shows that the source still has the delete.
   replayed.get(i).or(twins::next).ifPresentOrElse(
      twin -> rows.write(table, deletion.row(), Stamp.retirement(deletion.version(), twin, deletion.change())),
      () -> table.oweRecurring("a deleted row was not in the replica", new Debt.Whole()));
 } }
}
