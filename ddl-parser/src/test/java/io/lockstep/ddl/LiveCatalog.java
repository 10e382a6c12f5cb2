package io.lockstep.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlIndex;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.ColumnType;
import io.lockstep.model.TableId;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a real MySQL holds: definitions, and values in the text form of {@link PredictedRows}. */
record LiveCatalog(Connection connection) {
    private static final String OURS = " NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') ";

    MySqlSchema schema() {
        var columns =
                byTable("COLUMNS", "COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, EXTRA", "ORDINAL_POSITION");
        var indexes = byTable("STATISTICS", "INDEX_NAME, NON_UNIQUE, IFNULL(COLUMN_NAME, '')", "SEQ_IN_INDEX");
        var partitions = byTable(
                "PARTITIONS",
                "PARTITION_NAME, IFNULL(PARTITION_DESCRIPTION, ''), PARTITION_METHOD, IFNULL(PARTITION_EXPRESSION, '')",
                "PARTITION_ORDINAL_POSITION");
        var foreignKeys = byTable(
                "KEY_COLUMN_USAGE JOIN information_schema.REFERENTIAL_CONSTRAINTS"
                        + " USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_NAME, REFERENCED_TABLE_NAME)",
                "CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME,"
                        + " DELETE_RULE, UPDATE_RULE",
                "ORDINAL_POSITION");
        Map<TableId, MySqlTable> tables = new HashMap<>();
        byTable("TABLES", "TABLE_COLLATION, ENGINE, TABLE_TYPE", "1").forEach((id, header) -> {
            if (header.get(0).get(2).equals("BASE TABLE")) {
                tables.put(
                        id,
                        new MySqlTable(
                                id,
                                columns.get(id).stream()
                                        .map(LiveCatalog::column)
                                        .toList(),
                                header.get(0).get(0),
                                header.get(0).get(1),
                                byName(indexes.get(id)).stream()
                                        .map(LiveCatalog::index)
                                        .toList(),
                                byName(foreignKeys.get(id)).stream()
                                        .map(LiveCatalog::foreignKey)
                                        .toList(),
                                partitioning(partitions.get(id))));
            }
        });
        return new MySqlSchema(
                tables,
                query("SELECT SCHEMA_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME"
                                + OURS)
                        .stream()
                        .collect(toMap(row -> row.get(0), row -> row.get(1))));
    }

    List<Map<String, String>> rows(MySqlTable table) {
        String list = table.columns().stream().map(LiveCatalog::value).collect(joining(", "));
        List<Map<String, String>> rows = new ArrayList<>();
        for (List<String> values : query("SELECT " + list + " FROM " + quoted(table.id()))) {
            Map<String, String> row = new HashMap<>();
            for (int i = 0; i < values.size(); i++) {
                MySqlColumn column = table.columns().get(i);
                row.put(column.name(), canonical(column.type(), values.get(i)));
            }
            rows.add(row);
        }
        return rows;
    }

    static String quoted(TableId table) {
        return quoted(table.namespace()) + "." + quoted(table.name());
    }

    static String quoted(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    List<List<String>> query(String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            ResultSet result = statement.executeQuery(sql);
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    byte[] bytes = result.getBytes(i);
                    row.add(bytes == null ? null : new String(bytes, UTF_8));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }

    private static String value(MySqlColumn column) {
        String expression =
                switch (column.dataType()) {
                    case "float", "double" -> "# * 1E0";
                    case "bit", "year" -> "# + 0";
                    case "date" -> "IFNULL(DATEDIFF(#, '1970-01-01'), CONCAT('#', NULLIF(# + 0, 0)))";
                    case "datetime", "timestamp" ->
                        "IFNULL(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', #), CONCAT('#', CAST(NULLIF(# + 0, 0) AS DECIMAL(20, 6))))";
                    default ->
                        column.type() instanceof ColumnType.Bytes
                                ? "HEX(#)"
                                : isNumber(column.type()) ? "#" : "HEX(CONVERT(# USING utf8mb4))";
                };
        return expression.replace("'#'", "'odd '").replace("#", quoted(column.name()));
    }

    private static boolean isNumber(ColumnType type) {
        return type instanceof ColumnType.Int || type instanceof ColumnType.Decimal;
    }

    private static String canonical(ColumnType type, String text) {
        if (text != null && type instanceof ColumnType.Real) {
            return PredictedRows.canonical(type, Double.valueOf(text));
        }
        return text != null && isNumber(type)
                ? PredictedRows.canonical(type, new BigDecimal(text))
                : String.valueOf(text);
    }

    private static MySqlColumn column(List<String> row) {
        return MySqlColumn.fromCatalog(
                row.get(0), row.get(1), row.get(2), row.get(3).equals("YES"), row.get(4));
    }

    private static MySqlIndex index(List<List<String>> parts) {
        return new MySqlIndex(parts.get(0).get(0), parts.get(0).get(1).equals("0"), field(parts, 2));
    }

    private static MySqlForeignKey foreignKey(List<List<String>> parts) {
        List<String> first = parts.get(0);
        return new MySqlForeignKey(
                first.get(0),
                field(parts, 1),
                new TableId(first.get(2), first.get(3)),
                field(parts, 4),
                MySqlForeignKey.ReferentialAction.of(first.get(5)),
                MySqlForeignKey.ReferentialAction.of(first.get(6)));
    }

    private static MySqlPartitioning partitioning(List<List<String>> rows) {
        return rows.get(0).get(0) == null
                ? null
                : new MySqlPartitioning(
                        rows.get(0).get(2),
                        rows.get(0).get(3),
                        rows.stream()
                                .map(row -> new MySqlPartitioning.Partition(row.get(0), row.get(1)))
                                .distinct()
                                .toList());
    }

    private Map<TableId, List<List<String>>> byTable(String view, String columns, String order) {
        String sql = "SELECT %s, TABLE_SCHEMA, TABLE_NAME FROM information_schema.%s WHERE TABLE_SCHEMA %s ORDER BY %s";
        return query(sql.formatted(columns, view, OURS, order)).stream()
                .collect(groupingBy(row -> new TableId(row.get(row.size() - 2), row.get(row.size() - 1))));
    }

    private static Collection<List<List<String>>> byName(List<List<String>> rows) {
        return rows == null
                ? List.of()
                : rows.stream().collect(groupingBy(row -> row.get(0))).values();
    }

    private static List<String> field(List<List<String>> rows, int index) {
        return rows.stream().map(row -> row.get(index)).toList();
    }
}
