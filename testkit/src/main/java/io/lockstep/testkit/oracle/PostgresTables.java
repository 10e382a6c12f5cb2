package io.lockstep.testkit.oracle;

import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.oracle.SourceTable.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** PostgreSQL's tables, and how to print and compare each of their columns. */
final class PostgresTables {
    private static final String COLUMNS = """
            SELECT n.nspname, c.relname, c.relkind::text, a.attname, coalesce(b.typname, t.typname),
              CASE WHEN b.typcategory = 'A' THEN format_type(b.oid, t.typtypmod) ELSE format_type(a.atttypid, a.atttypmod) END
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
            JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_type b ON b.oid = t.typbasetype
            WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence = 'p' AND a.attnum > 0
              AND NOT a.attisdropped AND n.nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY a.attnum""";

    private final OracleConnection session;

    PostgresTables(OracleConnection session) {
        this.session = session;
    }

    Collection<SourceTable> read(Map<List<String>, Map<String, String>> replicaTypes) {
        session.rows("SET timezone = 'UTC'");
        Map<String, SourceTable> tables = new TreeMap<>();
        for (List<String> row : session.rows(COLUMNS)) {
            String schema = row.get(0);
            List<String> replica =
                    List.of(SourceServer.DATABASE, schema.equals("public") ? row.get(1) : schema + "_" + row.get(1));
            String ownRows = (row.get(2).equals("r") ? "ONLY " : "") + quoted(schema) + "." + quoted(row.get(1));
            String replicaType = replicaTypes.getOrDefault(replica, Map.of()).getOrDefault(row.get(3), "");
            tables.computeIfAbsent(ownRows, from -> new SourceTable(from, replica, new ArrayList<>()))
                    .fields()
                    .add(field(row.get(3), row.get(4), row.get(5), replicaType));
        }
        return tables.values();
    }

    private Field field(String name, String type, String declared, String replicaType) {
        String value = quoted(name);
        boolean isArray = type.startsWith("_");
        CanonicalValue meaning = type.equals("money")
                ? CanonicalValue.NUMBER
                : meaning(isArray ? type.substring(1) : type, declared, replicaType);
        String text = isArray
                ? "to_json(" + value + "::text[])::text"
                : "format('%s', " + value + (type.equals("money") ? "::numeric)" : ")");
        String bytes = type.equals("bytea") ? value : "convert_to(" + text + ", 'UTF8')";
        // ClickHouse has no NULL array: it is [].
        String absent = isArray ? "'x5b5d'" : "'N'";
        String asHex = "CASE WHEN num_nulls(" + value + ") = 1 THEN " + absent + " ELSE 'x' || encode(" + bytes
                + ", 'hex') END";
        return new Field(name, asHex, isArray ? CanonicalValue.arrayOf(meaning) : meaning, type.equals("timestamptz"));
    }

    private CanonicalValue meaning(String type, String declared, String replicaType) {
        return switch (type) {
            case "int2", "int4", "int8", "oid", "numeric", "bool" -> CanonicalValue.NUMBER;
            case "float4" -> CanonicalValue.FLOAT;
            case "float8" -> CanonicalValue.DOUBLE;
            case "text", "varchar", "bpchar", "name", "uuid", "bytea" -> CanonicalValue.BYTES;
            case "time" -> CanonicalValue.DURATION;
            case "json", "jsonb" -> CanonicalValue.DOCUMENT;
            case "date", "timestamp", "timestamptz" -> CanonicalValue.momentOrInfinity(replicaType);
            default -> readBack(declared.replaceFirst("\\[]$", ""));
        };
    }

    /** Any text that PostgreSQL reads back as the same value is that value. */
    private CanonicalValue readBack(String type) {
        Map<String, List<List<String>>> known = new HashMap<>();
        return text -> known.computeIfAbsent(
                HexFormat.of().formatHex(text),
                hex -> session.rows("SELECT convert_from('\\x" + hex + "', 'UTF8')::" + type + "::text"));
    }

    private static String quoted(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
