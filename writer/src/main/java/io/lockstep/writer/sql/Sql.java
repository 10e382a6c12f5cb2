package io.lockstep.writer.sql;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import java.util.Collection;
import java.util.HexFormat;
import java.util.function.Function;

/** Quotes names and values for ClickHouse's SQL, so that a user's text is never read as syntax. */
public final class Sql {
    private Sql() {}

    /** A column's name, which may be {@linkplain ReservedColumns another} in ClickHouse. */
    public static String quote(String column) {
        return identifier(ReservedColumns.inClickHouse(column));
    }

    /** The name of anything but a column. */
    public static String identifier(String name) {
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
    }

    public static String quote(TableId table) {
        return identifier(table.namespace()) + "." + identifier(table.name());
    }

    public static String quote(Collection<String> names) {
        return names.stream().map(Sql::quote).collect(joining(", "));
    }

    public static String literal(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
    }

    public static String bytes(byte[] value) {
        return "unhex('" + HexFormat.of().formatHex(value) + "')";
    }

    /** The condition for a table's row in {@code system.tables}. */
    public static String isTable(TableId table) {
        return "database = " + literal(table.namespace()) + " AND name = " + literal(table.name());
    }

    /**
     * A condition that a system table's rows for these tables meet, and perhaps some others.
     *
     * @param column the one that has a table's name
     * @param mostNamed beyond so many tables, it is cheaper to read their whole databases
     */
    public static String amongTables(Collection<TableId> tables, String column, int mostNamed) {
        String names = tables.size() > mostNamed ? "" : " AND " + column + " IN " + list(tables, TableId::name);
        return tables.isEmpty() ? "0" : "database IN " + list(tables, TableId::namespace) + names;
    }

    private static String list(Collection<TableId> tables, Function<TableId, String> part) {
        return tables.stream().map(part).distinct().map(Sql::literal).collect(joining(", ", "(", ")"));
    }

    /** The column or text that a token stands for. */
    public static String unquote(String token) {
        return token.startsWith("'") ? content(token) : ReservedColumns.inSource(content(token));
    }

    /** A token without its quotes and escapes. */
    static String content(String token) {
        if (!token.startsWith("`") && !token.startsWith("'")) {
            return token;
        }
        StringBuilder text = new StringBuilder();
        boolean escaped = false;
        for (char c : token.substring(1, token.length() - 1).toCharArray()) {
            if (escaped || c != '\\') {
                text.append(escaped ? unescape(c) : c);
            }
            escaped = !escaped && c == '\\';
        }
        return text.toString();
    }

    /** The character that a backslash and {@code c} stand for. */
    public static char unescape(char c) {
        int known = "btnfr0".indexOf(c);
        return known < 0 ? c : "\b\t\n\f\r\0".charAt(known);
    }
}
