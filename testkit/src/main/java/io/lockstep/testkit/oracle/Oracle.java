package io.lockstep.testkit.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.SqlFailure;
import io.lockstep.testkit.oracle.SourceTable.Field;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Compares a source with its replica, value by value, sharing no code with the product. Both servers print each value
 * as text, and the source column's type says how two texts are compared. Replica tables and columns named
 * {@code local_*} are the user's own, and are left out.
 *
 * @param skipped tables and columns to leave out, as {@code database.table} and {@code database.table.column}
 */
public record Oracle(SourceServer source, ClickHouseServer replica, List<String> databases, Set<String> skipped) {
    public List<String> differences() {
        Map<List<String>, Map<String, String>> catalog = replicaCatalog();
        List<String> differences = new ArrayList<>();
        try (Connection connection = source.connect()) {
            OracleConnection session = new OracleConnection(connection);
            for (SourceTable table : source instanceof MySqlServer
                    ? MySqlTables.read(session, databases)
                    : new PostgresTables(session).read(catalog)) {
                String label = String.join(".", table.replica());
                Map<String, String> types = catalog.remove(table.replica());
                if (!skipped.contains(label)) {
                    (types == null ? Optional.of("no such table in the replica") : compare(session, table, types))
                            .ifPresent(difference -> differences.add(label + ": " + difference));
                }
            }
        } catch (SQLException e) {
            throw new SqlFailure(e.toString());
        }
        catalog.keySet().stream()
                .filter(name -> !name.get(1).startsWith("local_"))
                .map(name -> String.join(".", name))
                .filter(label -> !skipped.contains(label))
                .forEach(label -> differences.add(label + ": in the replica only"));
        return differences;
    }

    private Optional<String> compare(OracleConnection session, SourceTable table, Map<String, String> types) {
        Set<String> stale = new TreeSet<>(types.keySet());
        table.fields().forEach(field -> stale.remove(field.name()));
        stale.removeIf(name -> name.startsWith("_") || name.startsWith("local_") || name.startsWith("is_deleted"));
        if (!stale.isEmpty()) {
            return Optional.of("the replica still has columns " + stale);
        }
        List<Field> fields = table.fields().stream()
                .filter(field -> !skipped.contains(String.join(".", table.replica()) + "." + field.name()))
                .toList();
        List<String> absent = fields.stream()
                .map(Field::name)
                .filter(name -> !types.containsKey(name))
                .toList();
        if (!absent.isEmpty()) {
            return Optional.of("the replica lacks columns " + absent);
        }
        String wanted = "SELECT " + fields.stream().map(Field::asHex).collect(joining(", ")) + " FROM " + table.from();
        String found = "SELECT "
                + fields.stream()
                        .map(field -> asHex(field, requireNonNull(types.get(field.name()))))
                        .collect(joining(", "))
                + " FROM " + table.replica().stream().map(Oracle::quoted).collect(joining("."))
                + " FINAL SETTINGS output_format_json_quote_denormals = 1";
        return new Rows(fields, session.rows(wanted).stream()).difference(new Rows(fields, cells(found)));
    }

    private Map<List<String>, Map<String, String>> replicaCatalog() {
        Map<List<String>, Map<String, String>> catalog = new HashMap<>();
        cells("SELECT hex(database), hex(table), hex(name), hex(type) FROM system.columns WHERE database IN ('"
                        + String.join("', '", databases) + "')")
                .map(row -> row.stream()
                        .map(hex -> new String(HexFormat.of().parseHex(hex), UTF_8))
                        .toList())
                .forEach(row -> catalog.computeIfAbsent(row.subList(0, 2), table -> new HashMap<>())
                        .put(row.get(2), row.get(3)));
        return catalog;
    }

    private Stream<List<String>> cells(String query) {
        return replica.sql(query).lines().map(line -> List.of(line.split("\t")));
    }

    private static String asHex(Field field, String type) {
        String value = quoted(field.name());
        if (field.isInstant() && type.contains("DateTime")) {
            value = "toTimeZone(" + value + ", 'UTC')";
        }
        return "ifNull('x' || hex(" + (type.startsWith("Array") ? "toJSONString(" : "toString(") + value + ")), 'N')";
    }

    private static String quoted(String name) {
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
    }
}
