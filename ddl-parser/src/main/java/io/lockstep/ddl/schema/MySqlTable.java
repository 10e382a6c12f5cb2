package io.lockstep.ddl.schema;

import io.lockstep.model.Column;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A table as MySQL defines it.
 *
 * @param columns in the order of the binlog's rows, invisible and generated ones included
 * @param collation what a new text column gets by default
 * @param engine as in {@code information_schema.TABLES}, in any letter case
 * @param rowEnd the column that tells a current row from history, if MariaDB keeps the table system-versioned. It is empty
 *     where the table does not declare its period, whose two columns then follow {@code columns} in the binlog.
 */
public record MySqlTable(
        TableId id,
        List<MySqlColumn> columns,
        String collation,
        String engine,
        List<MySqlIndex> indexes,
        List<MySqlForeignKey> foreignKeys,
        @Nullable MySqlPartitioning partitioning,
        @Nullable String rowEnd) {
    public MySqlTable {
        columns = List.copyOf(columns);
        indexes = List.copyOf(indexes);
        foreignKeys = List.copyOf(foreignKeys);
    }

    /** With no system versioning. */
    public MySqlTable(
            TableId id,
            List<MySqlColumn> columns,
            String collation,
            String engine,
            List<MySqlIndex> indexes,
            List<MySqlForeignKey> foreignKeys,
            @Nullable MySqlPartitioning partitioning) {
        this(id, columns, collation, engine, indexes, foreignKeys, partitioning, null);
    }

    /** Whether the engine drops every row that is written to it. The binlog has them all the same. */
    public static boolean isBlackhole(String engine) {
        return engine.equalsIgnoreCase("BLACKHOLE");
    }

    /** Whether the engine shows and changes the rows of other MyISAM tables, as a view does. */
    public static boolean isMerge(String engine) {
        return engine.equalsIgnoreCase("MRG_MYISAM") || engine.equalsIgnoreCase("MERGE");
    }

    /** Whether the engine takes foreign keys and forgets them. */
    public static boolean dropsForeignKeys(String engine) {
        return engine.matches("(?i)MyISAM|Aria|MEMORY|HEAP|ARCHIVE|CSV|BLACKHOLE");
    }

    /** Column names ignore letter case. */
    public Optional<MySqlColumn> column(String name) {
        return columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(name))
                .findFirst();
    }

    /**
     * The primary key, else the unique key over the fewest and earliest columns that are all NOT NULL, else none. No key
     * will do in which two values may print alike.
     */
    public List<String> key() {
        List<String> required = columns.stream()
                .filter(column -> !column.nullable() && !printsAlike(column.labels()))
                .map(MySqlColumn::name)
                .toList();
        return indexes.stream()
                .filter(index -> index.unique() && required.containsAll(index.columns()))
                .min(Comparator.comparing((MySqlIndex index) -> !index.primary())
                        .thenComparing(index -> index.columns().size())
                        .thenComparing(
                                index -> index.columns().stream()
                                        .mapToInt(required::indexOf)
                                        .toArray(),
                                Arrays::compare))
                .map(MySqlIndex::columns)
                .orElse(List.of());
    }

    /** The same table, with the indexes over its {@link #key} no longer taken as unique. */
    public MySqlTable withoutKey() {
        List<String> key = key();
        List<MySqlIndex> others = indexes.stream()
                .map(index -> index.unique() && index.columns().equals(key)
                        ? new MySqlIndex(index.name(), false, key, MySqlIndex.Origin.DECLARED)
                        : index)
                .toList();
        return new MySqlTable(id, columns, collation, engine, others, foreignKeys, partitioning, rowEnd);
    }

    /** An invalid ENUM value and the empty SET print as the empty label, and a label may be declared twice. */
    private static boolean printsAlike(List<String> labels) {
        return labels.contains("") || Set.copyOf(labels).size() < labels.size();
    }

    /** The schema of the replicated columns, with no foreign keys: those depend on other tables. */
    public TableSchema tableSchema(Predicate<String> replicated) {
        List<Column> shown = columns.stream()
                .filter(column -> replicated.test(column.name()))
                .map(column -> new Column(column.name(), column.type(), column.nullable()))
                .toList();
        List<String> key = key();
        return new TableSchema(id, shown, key.stream().allMatch(replicated) ? key : List.of(), List.of());
    }

    public MySqlTable copy(TableId newId, List<MySqlForeignKey> newForeignKeys) {
        return new MySqlTable(newId, columns, collation, engine, indexes, newForeignKeys, partitioning, rowEnd);
    }
}
