package io.lockstep.testkit.oracle;

import io.lockstep.testkit.oracle.SourceTable.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** MySQL's tables, and how to print and compare each of their columns. */
final class MySqlTables {
    private static final String COLUMNS = """
            SELECT c.table_schema, c.table_name, c.column_name, c.data_type
            FROM information_schema.columns c JOIN information_schema.tables t USING (table_schema, table_name)
            WHERE t.table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND c.table_schema IN ('%s') ORDER BY c.ordinal_position""";

    private MySqlTables() {}

    static Collection<SourceTable> read(OracleConnection session, List<String> databases) {
        session.rows("SET time_zone = '+00:00'");
        Map<String, SourceTable> tables = new TreeMap<>();
        for (List<String> row : session.rows(COLUMNS.formatted(String.join("', '", databases)))) {
            tables.computeIfAbsent(
                            quoted(row.get(0)) + "." + quoted(row.get(1)),
                            from -> new SourceTable(from, row.subList(0, 2), new ArrayList<>()))
                    .fields()
                    .add(field(row.get(2), row.get(3)));
        }
        return tables.values();
    }

    private static Field field(String name, String type) {
        String value = quoted(name);
        String text =
                switch (type) {
                    case "tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "year", "bit" ->
                        "CONCAT(" + value + " + 0)";
                    // As plain text, a computed DOUBLE is cut to 22 characters.
                    case "float", "double" ->
                        "CONCAT(/*!80000 CAST( */ CAST(" + value + " AS DOUBLE) /*!80000 AS JSON) */)";
                    case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector" -> value;
                    // A geometry is stored as a 4-byte SRID, then WKB.
                    default ->
                        type.matches("geom.*|.*(point|linestring|polygon)")
                                ? "SUBSTRING(" + value + ", 5)"
                                : "CONVERT(" + value + " USING utf8mb4)";
                };
        CanonicalValue meaning =
                switch (type) {
                    case "float" -> CanonicalValue.FLOAT;
                    case "double" -> CanonicalValue.DOUBLE;
                    case "json" -> CanonicalValue.DOCUMENT;
                    case "date", "datetime", "timestamp" -> CanonicalValue.MOMENT;
                    case "time" -> CanonicalValue.DURATION;
                    default -> text.endsWith(" + 0)") ? CanonicalValue.NUMBER : CanonicalValue.BYTES;
                };
        return new Field(name, "IFNULL(CONCAT('x', HEX(" + text + ")), 'N')", meaning, type.equals("timestamp"));
    }

    private static String quoted(String name) {
        return "`" + name.replace("`", "``") + "`";
    }
}
