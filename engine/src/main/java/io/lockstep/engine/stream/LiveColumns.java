package io.lockstep.engine.stream;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.TableState;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ColumnEncoder;
import io.lockstep.writer.type.RowBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * How the source's rows go into a live table whose schema is an older one. Columns that the source has added since are
 * left out, and those that it has dropped get their defaults.
 *
 * @param target has the live table's names and key, with the source's present types
 * @param sourceKey the columns, by those names, that tell the source's rows apart now; all if it has no key
 * @param exact for each column that holds another kind of value now, what tells whether a value arrives unchanged
 */
record LiveColumns(TargetTable target, int[] picked, List<String> sourceKey, Map<Integer, ColumnEncoder> exact) {

    /** Empty unless the values by which both sides tell rows apart are in the live table, and are the same there. */
    static Optional<LiveColumns> of(
            TableSchema source, TableState.Rebuild live, ReplicaTable actual, ClickHouseDialect dialect) {
        List<Column> shared = live.schema().columns().stream()
                .filter(column -> live.names().containsKey(column.name()))
                .toList();
        List<String> names = shared.stream().map(Column::name).toList();
        List<String> sourceNames = names.stream().map(live.names()::get).toList();
        List<String> sourceKey = names.stream()
                .filter(name -> source.key().contains(live.names().get(name)))
                .toList();
        boolean keysKept = live.schema().names().stream()
                .filter(name -> sourceKey.contains(name) || actual.keyColumns().contains(name))
                .allMatch(name -> names.contains(name) && !live.converted().contains(name));
        if (shared.isEmpty()
                || !keysKept
                || !source.names().containsAll(sourceNames)
                || sourceKey.size() < source.key().size()
                || !actual.keyColumns().containsAll(live.schema().key())) {
            return Optional.empty();
        }
        List<Column> now = source.columns(sourceNames);
        List<Column> columns = IntStream.range(0, now.size())
                .mapToObj(i ->
                        new Column(names.get(i), now.get(i).type(), now.get(i).nullable()))
                .toList();
        // Not the source table's id: what goes wrong with this table is no reason to copy that one.
        TableId id = new TableId("", actual.name().toString());
        TableSchema schema = new TableSchema(id, columns, live.schema().key(), List.of());
        if (!TargetTable.hasColumns(schema, actual, dialect)) {
            return Optional.empty();
        }
        Map<Integer, ColumnEncoder> exact = new HashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            ColumnType before = shared.get(i).type();
            ColumnType after = now.get(i).type();
            if (before instanceof ColumnType.Timestamp one
                    && after instanceof ColumnType.Timestamp other
                    && one.instant() != other.instant()) {
                return Optional.empty();
            } else if (!before.getClass().equals(after.getClass())) {
                exact.put(
                        i,
                        ColumnEncoder.of(
                                after, actual.column(names.get(i)).orElseThrow().parsed(), dialect, true));
            }
        }
        TargetTable target = new TargetTable(schema, actual, dialect, null);
        return Optional.of(
                new LiveColumns(target, source.indexes(sourceNames), source.keyless() ? names : sourceKey, exact));
    }

    /** The live table's names for these columns of the source, if it has them all. */
    Optional<List<String>> named(TableSchema source, List<String> names) {
        List<Integer> shared = IntStream.of(picked).boxed().toList();
        int[] indexes = IntStream.of(source.indexes(names)).map(shared::indexOf).toArray();
        return IntStream.of(indexes).anyMatch(index -> index < 0)
                ? Optional.empty()
                : Optional.of(IntStream.of(indexes)
                        .mapToObj(target.schema().names()::get)
                        .toList());
    }

    /** Whether the columns that hold another kind of value now would keep those of this row of {@link #picked} values. */
    boolean keeps(Row row) {
        return exact.entrySet().stream().allMatch(column -> column.getValue().holds(row.get(column.getKey())));
    }

    /** Whether a write of the row would find every value within its column's range. */
    boolean fits(Row row) {
        return target.encode(IntStream.range(0, picked.length).toArray(), row, new RowBuffer());
    }
}
