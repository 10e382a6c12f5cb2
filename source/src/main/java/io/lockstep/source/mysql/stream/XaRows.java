package io.lockstep.source.mysql.stream;

import io.lockstep.model.Change;
import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.ValueText;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.binlog.BinlogRowDecoder;
import io.lockstep.source.mysql.schema.CascadingKeys;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an XA transaction, which are logged before its outcome is known. They wait in memory for its commit. Only
 * their keys are saved, so after a restart, or where the rows are too many or incomplete, they are refetched instead.
 */
final class XaRows {
    static final String CHANGED_BY_XA = "an XA transaction changed it";

    /** For the rows of all transactions that wait. */
    private static final long MAX_ROW_BYTES = 16 << 20;

    private static final long MAX_KEY_BYTES = 1 << 20;

    private final Map<TableId, ChangedKeys> keys = new LinkedHashMap<>();
    /** The tables whose keys are not known, or too many. */
    private final Set<TableId> whole = new LinkedHashSet<>();
    /** Those that need a backfill even if the rows are delivered. */
    private final Map<TableId, String> backfills = new LinkedHashMap<>();

    private final long room;
    private @Nullable List<RowsEvent> rows = new ArrayList<>();
    private long rowBytes;
    private long keyBytes;

    private record RowsEvent(
            TableSchema schema, long ordinal, List<RowChange> changes, boolean cascades, long weight) {}

    private record ChangedKeys(List<Column> columns, List<Row> rows) {}

    /**
     * What a prepared XA transaction changed in one table. Saved as JSON in the source state.
     *
     * @param key describes the key's columns; empty if the whole table needs a backfill
     */
    record PreparedTable(TableId table, String key, List<List<@Nullable String>> rows) {}

    XaRows(Collection<XaRows> waiting) {
        this.room = MAX_ROW_BYTES
                - waiting.stream().mapToLong(other -> other.rowBytes).sum();
    }

    /** Has only the saved keys. They are of no use if the key's columns have changed. */
    static XaRows restore(PreparedTable prepared, TableSchema table) {
        XaRows restored = new XaRows(List.of());
        List<Column> key = table.columns(table.key());
        restored.rows = null;
        restored.addKeys(
                table,
                Optional.of(prepared.rows)
                        .filter(any -> prepared.key.equals(describe(key)))
                        .map(saved -> saved.stream()
                                .map(row -> ValueText.load(key, row))
                                .toList()));
        return restored;
    }

    void add(TableSchema schema, long ordinal, BinlogRowDecoder.DecodedRows decoded, boolean cascades, long weight) {
        addKeys(schema, new PartialRows(schema.indexes(schema.key()), decoded.changes(), false).keysToRefetch());
        if (rows != null && decoded.complete() && rowBytes + weight <= room) {
            rows.add(new RowsEvent(schema, ordinal, decoded.changes(), cascades, weight));
            rowBytes += weight;
        } else {
            rows = null;
            rowBytes = 0;
        }
    }

    /** Returns what is to be saved until XA COMMIT. The transaction's backfills wait for that too. */
    List<PreparedTable> prepare(Map<TableId, String> requested) {
        backfills.putAll(requested);
        List<PreparedTable> prepared = new ArrayList<>();
        Stream.concat(whole.stream(), backfills.keySet().stream())
                .distinct()
                .forEach(table -> prepared.add(new PreparedTable(table, "", List.of())));
        keys.forEach((table, changed) -> prepared.add(new PreparedTable(
                table,
                describe(changed.columns),
                changed.rows.stream()
                        .map(row -> ValueText.save(changed.columns, row))
                        .toList())));
        return prepared;
    }

    /** Whether it has all its rows, and their tables are as they were. */
    boolean isDeliverable(Function<TableId, Optional<TableSchema>> schemas) {
        return rows != null
                && rows.stream().map(RowsEvent::schema).distinct().allMatch(schema -> schemas.apply(schema.id())
                        .equals(Optional.of(schema)))
                && backfills.keySet().stream()
                        .allMatch(table -> schemas.apply(table).isPresent());
    }

    /** Delivers the rows as those of the transaction that commits them, or else has them read from the source. */
    void deliver(OpenTransaction commit, ChangeQueue queue, CascadingKeys cascades) {
        backfills.forEach((table, reason) -> commit.backfill(List.of(table), reason));
        if (rows != null) {
            for (RowsEvent event : rows) {
                TableId table = event.schema.id();
                queue.put(
                        new Change.Rows(table, commit.transaction, event.ordinal, event.changes, true, event.cascades),
                        event.weight);
            }
            return;
        }
        commit.backfill(whole, CHANGED_BY_XA);
        keys.forEach((table, changed) -> {
            queue.put(new Change.RequestRefetch(table, changed.rows, null, List.of(), true), keyBytes);
            // A key does not tell what became of its row on the way.
            commit.backfill(cascades.affected(table, true), CHANGED_BY_XA);
            commit.backfill(cascades.affected(table, false), CHANGED_BY_XA);
        });
    }

    private void addKeys(TableSchema table, Optional<List<Row>> changed) {
        keyBytes += changed.orElse(List.of()).stream().mapToLong(Row::weight).sum();
        if (changed.isEmpty() || keyBytes > MAX_KEY_BYTES || whole.contains(table.id())) {
            whole.add(table.id());
            keys.remove(table.id());
        } else {
            keys.computeIfAbsent(table.id(), none -> new ChangedKeys(table.columns(table.key()), new ArrayList<>()))
                    .rows
                    .addAll(changed.get());
        }
    }

    /** This text is stored, and must stay as it is. */
    private static String describe(List<Column> key) {
        return key.stream()
                .map(column -> "Column[name=" + column.name() + ", type=" + column.type() + ", nullable="
                        + column.nullable() + "]")
                .toList()
                .toString();
    }
}
