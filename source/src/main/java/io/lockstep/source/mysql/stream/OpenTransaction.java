package io.lockstep.source.mysql.stream;

import io.lockstep.model.Change;
import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Transaction;
import io.lockstep.model.ValueText;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.schema.SchemaHistory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The transaction whose events are being read. It collects the changes that the binlog does not describe row by row,
 * and requests them at its end: as a refetch if their keys are known and few, otherwise as a backfill.
 */
final class OpenTransaction {
    static final String CHANGED_BY_XA = "an XA transaction changed it";

    /** Rows are numbered by their event, so that skipping one table's rows does not renumber another's. */
    private static final int ROW_BITS = 28;

    private static final long MAX_KEY_BYTES = 1 << 20;

    final Transaction transaction;
    /** Whether it lies before the stream's start, and so has been delivered already. */
    final boolean replayed;
    /** The tables whose rows have been delivered. */
    final Set<TableId> written = new HashSet<>();
    /** The tables whose rows did not match their definitions. */
    final Set<TableId> mismatched = new LinkedHashSet<>();

    /** Set by BEGIN or XA START, after which a statement does not end the transaction. */
    boolean explicit;
    /** Null unless this is an XA transaction, whose rows are logged before its outcome is known. */
    @Nullable
    String xid;

    private final Map<TableId, String> backfills = new LinkedHashMap<>();
    private final Map<TableId, ChangedKeys> refetches = new LinkedHashMap<>();
    private long keyBytes;
    private long rowsEvents;

    private record ChangedKeys(List<Column> columns, Set<Row> rows) {}

    /**
     * What a prepared XA transaction changed in one table. Saved as JSON in the source state.
     *
     * @param key describes the key's columns; empty if the whole table needs a backfill
     */
    record PreparedTable(TableId table, String key, List<List<@Nullable String>> rows) {}

    OpenTransaction(Transaction transaction, boolean replayed) {
        this.transaction = transaction;
        this.replayed = replayed;
    }

    long nextOrdinal() {
        return rowsEvents++ << ROW_BITS;
    }

    void backfill(Collection<TableId> tables, String reason) {
        for (TableId table : tables) {
            backfills.putIfAbsent(table, reason);
            refetches.remove(table);
        }
    }

    void refetch(TableSchema table, List<Row> keys) {
        keyBytes += keys.stream().mapToLong(Row::weight).sum();
        if (keyBytes > MAX_KEY_BYTES) {
            backfill(List.of(table.id()), "an XA transaction changed many of its rows");
        } else if (!backfills.containsKey(table.id())) {
            ChangedKeys changed = refetches.computeIfAbsent(
                    table.id(), absent -> new ChangedKeys(table.columns(table.key()), new LinkedHashSet<>()));
            changed.rows.addAll(keys);
        }
    }

    /** Takes the requests out, so that they can be saved until XA COMMIT. */
    List<PreparedTable> prepare() {
        List<PreparedTable> prepared = new ArrayList<>();
        backfills.keySet().forEach(table -> prepared.add(new PreparedTable(table, "", List.of())));
        refetches.forEach((table, keys) -> prepared.add(new PreparedTable(
                table,
                keys.columns.toString(),
                keys.rows.stream().map(row -> ValueText.save(keys.columns, row)).toList())));
        backfills.clear();
        refetches.clear();
        return prepared;
    }

    /** Takes over the requests of a prepared transaction. Its keys are of no use if the key's columns have changed. */
    void restore(PreparedTable prepared, TableSchema table) {
        List<Column> key = table.columns(table.key());
        if (prepared.key.equals(key.toString())) {
            refetch(
                    table,
                    prepared.rows.stream().map(row -> ValueText.load(key, row)).toList());
        } else {
            backfill(List.of(table.id()), CHANGED_BY_XA);
        }
    }

    void deliverRequests(ChangeQueue queue, SchemaHistory history) {
        if (!refetches.isEmpty() || !backfills.isEmpty()) {
            refetches.forEach(
                    (id, keys) -> queue.put(new Change.RequestRefetch(id, List.copyOf(keys.rows), null), keyBytes));
            backfills.keySet().retainAll(history.tables().keySet());
            backfills.forEach((id, reason) -> queue.put(new Change.RequestBackfill(id, reason), 0));
        }
    }
}
