package io.lockstep.source.mysql.stream;

import io.lockstep.model.Change;
import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.ValueText;
import io.lockstep.source.debezium.ChangeQueue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a transaction has changed without the log spelling it out: keys while they are few, else whole tables. */
final class UnloggedChanges {
    private static final long MAX_KEY_BYTES = 1 << 20;

    private final Map<TableId, String> tables = new LinkedHashMap<>();
    private final Map<TableId, ChangedKeys> keys = new LinkedHashMap<>();
    private long keyBytes;

    private record ChangedKeys(List<Column> columns, Set<Row> rows) {}

    /**
     * One table's part, as a note holds it.
     *
     * @param key describes the key's columns; empty if the whole table is owed
     */
    record Saved(TableId table, String key, List<List<@Nullable String>> rows) {}

    void table(TableId table, String reason) {
        tables.putIfAbsent(table, reason);
        keys.remove(table);
    }

    void tables(Collection<TableId> all, String reason) {
        all.forEach(table -> table(table, reason));
    }

    void keys(TableSchema table, List<Row> rows) {
        keyBytes += rows.stream().mapToLong(Row::weight).sum();
        if (keyBytes > MAX_KEY_BYTES) {
            table(table.id(), "an XA transaction changed many of its rows");
        } else if (!tables.containsKey(table.id())) {
            keys.computeIfAbsent(
                            table.id(), absent -> new ChangedKeys(table.columns(table.key()), new LinkedHashSet<>()))
                    .rows
                    .addAll(rows);
        }
    }

    /** Empties this. */
    List<Saved> takeSaved() {
        List<Saved> saved = new ArrayList<>();
        tables.keySet().forEach(table -> saved.add(new Saved(table, "", List.of())));
        keys.forEach((table, own) -> saved.add(new Saved(
                table,
                own.columns.toString(),
                own.rows.stream().map(row -> ValueText.save(own.columns, row)).toList())));
        tables.clear();
        keys.clear();
        return saved;
    }

    /** Takes up what a prepared transaction left, now that the table has this shape. */
    void load(Saved saved, TableSchema table) {
        List<Column> key = table.columns(table.key());
        if (saved.key.equals(key.toString())) {
            keys(table, saved.rows.stream().map(row -> ValueText.load(key, row)).toList());
        } else {
            table(table.id(), "an XA transaction changed it");
        }
    }

    void deliver(ChangeQueue queue, Predicate<TableId> followed) {
        if (!keys.isEmpty() || !tables.isEmpty()) {
            keys.forEach(
                    (table, own) -> queue.put(new Change.RequestRefetch(table, List.copyOf(own.rows), null), keyBytes));
            tables.keySet().removeIf(followed.negate());
            tables.forEach((table, reason) -> queue.put(new Change.RequestBackfill(table, reason), 0));
        }
    }
}
