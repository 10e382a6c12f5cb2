package io.lockstep.writer.table;

import io.lockstep.config.Layout;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names of a replica table's own columns. Each gives way to a source column of the same name.
 *
 * @param signed whether {@code deleted} is the older sign column, with 1 for a live row and -1 for a deleted one
 * @param rowId tells identical rows of a keyless table apart
 * @param retiredBy in a keyless table's tombstone, the change that made it
 * @param validity null unless the table keeps its rows' history
 */
public record Bookkeeping(
        String version,
        String deleted,
        boolean signed,
        String rowId,
        String retiredBy,
        @Nullable ValidityColumns validity) {
    public static Bookkeeping fresh(TableSchema shape, Layout layout) {
        return new Bookkeeping(
                free("_version", shape),
                free(layout.deleteColumn(), shape),
                false,
                free("_row_id", shape),
                free("_retired_by", shape),
                validity(shape, layout).orElse(null));
    }

    /** Empty if the table's engine cannot replace and delete rows of this shape. */
    public static Optional<Bookkeeping> of(ReplicaTable table, TableSchema shape, Layout layout) {
        ReplicaTable.Engine engine = table.engine();
        boolean signed = engine.deleted().isEmpty();
        String deleted = signed
                ? Stream.of(layout.deleteColumn(), "_sign", "sign")
                        .filter(name ->
                                has(table, name, "Int8") && shape.column(name).isEmpty())
                        .findFirst()
                        .orElse("")
                : engine.deleted();
        ValidityColumns validity =
                validity(shape, layout).map(names -> names.as(table)).orElse(null);
        Bookkeeping found = new Bookkeeping(
                engine.version(), deleted, signed, free("_row_id", shape), free("_retired_by", shape), validity);
        boolean usable = found.columns(shape).stream()
                .allMatch(column -> has(table, column.name(), column.type())
                        && shape.column(column.name()).isEmpty());
        return usable ? Optional.of(found) : Optional.empty();
    }

    public List<ReplicaColumn> columns(TableSchema shape) {
        List<ReplicaColumn> columns = new ArrayList<>();
        if (shape.keyless()) {
            columns.add(new ReplicaColumn(rowId, "UInt128"));
            columns.add(new ReplicaColumn(retiredBy, "UInt128"));
        }
        if (validity != null) {
            columns.addAll(validity.columns());
        }
        columns.add(new ReplicaColumn(version, "UInt64"));
        columns.add(new ReplicaColumn(deleted, signed ? "Int8" : "UInt8"));
        return columns;
    }

    public List<String> names(TableSchema shape) {
        return columns(shape).stream().map(ReplicaColumn::name).toList();
    }

    /** The columns that the sorting key must hold as they are, or distinct rows would merge. */
    public List<String> key(TableSchema shape) {
        List<String> row = shape.keyless() ? List.of(rowId) : shape.key();
        return validity == null
                ? row
                : Stream.concat(row.stream(), Stream.of(validity.to())).toList();
    }

    public int flag(boolean isDeleted) {
        int live = signed ? 1 : 0;
        return isDeleted ? 1 - 2 * live : live;
    }

    private static Optional<ValidityColumns> validity(TableSchema shape, Layout layout) {
        return Optional.of(layout)
                .filter(it -> it.historyDays() > 0)
                .map(it -> ValidityColumns.of(name -> free(name, shape), it.timeZone()));
    }

    private static boolean has(ReplicaTable table, String name, String type) {
        return table.column(name)
                .filter(column -> column.type().equals(type) && column.stored())
                .isPresent();
    }

    private static String free(String name, TableSchema shape) {
        return shape.column(name).isPresent() ? free("_" + name, shape) : name;
    }
}
