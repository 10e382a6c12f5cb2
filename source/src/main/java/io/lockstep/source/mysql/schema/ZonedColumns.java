package io.lockstep.source.mysql.schema;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the virtual columns whose values depend on the session's time zone. The binlog has them as the writer computed
 * them, and does not name its zone. A read computes them in UTC.
 */
public final class ZonedColumns {
    private static final Pattern ZONED_FUNCTION_OR_LITERAL =
            Pattern.compile("from_unixtime\\(|unix_timestamp\\(|:\\d\\d(\\.\\d+)?[-+]\\d\\d:\\d\\d");
    /** MariaDB allows these in a virtual column. */
    private static final Pattern VOLATILE_FUNCTION = Pattern.compile(
            "\\b(current_\\w+|cur(date|time)|sysdate|utc_\\w+|rand|uuid(_\\w+)?|\\w*user|database|connection_id)\\("
                    + "|unix_timestamp\\(\\)");

    private static final Set<String> LOCAL_TIMES = Set.of("date", "datetime", "time");

    private ZonedColumns() {}

    /** The replicated ones. A generated column that has been renamed or dropped since counts as one. */
    public static List<String> of(MySqlInstance mysql, MySqlTable table) {
        return find(mysql, table, (column, expression, found) -> isZoned(column, expression, table, found));
    }

    /** Those of them that change with no write, as with the clock. */
    public static List<String> changingByThemselves(MySqlInstance mysql, MySqlTable table) {
        return find(
                mysql,
                table,
                (column, expression, found) -> isVolatile(expression)
                        || found.stream()
                                .flatMap(name -> table.column(name).stream())
                                .anyMatch(input -> mayName(expression, input)));
    }

    private interface ExpressionTest {
        /** @param found the earlier columns that have passed */
        boolean passes(MySqlColumn column, String expression, List<String> found);
    }

    private static List<String> find(MySqlInstance mysql, MySqlTable table, ExpressionTest test) {
        if (table.columns().stream().noneMatch(MySqlColumn::generated)) {
            return List.of();
        }
        Map<String, String> expressions = mysql.catalog().virtualExpressions(table.id());
        List<String> found = new ArrayList<>();
        // An expression can name only earlier generated columns.
        for (MySqlColumn column : table.columns()) {
            String expression = expressions.get(column.name());
            if (column.generated()
                    && (expression == null
                            || (!expression.isEmpty()
                                    && test.passes(column, expression.toLowerCase(Locale.ROOT), found)))) {
                found.add(column.name());
            }
        }
        return found.stream()
                .filter(name -> mysql.scope().includes(table.id(), name))
                .toList();
    }

    private static boolean isVolatile(String expression) {
        return VOLATILE_FUNCTION.matcher(expression).find();
    }

    private static boolean isZoned(MySqlColumn column, String text, MySqlTable table, List<String> zoned) {
        // Text may hold a time with an offset, which MySQL converts to the session's zone.
        boolean parsesText = LOCAL_TIMES.contains(column.dataType());
        return isTimestamp(column)
                || isVolatile(text)
                || ZONED_FUNCTION_OR_LITERAL.matcher(text).find()
                || table.columns().stream()
                        .filter(input -> !input.equals(column) && mayName(text, input))
                        .anyMatch(input ->
                                isTimestamp(input) || zoned.contains(input.name()) || (parsesText && isText(input)));
    }

    /** The catalog escapes or garbles some characters of a name. */
    private static boolean mayName(String expression, MySqlColumn column) {
        return !column.name().matches("[\\w $-]+")
                || expression.contains("`" + column.name().toLowerCase(Locale.ROOT) + "`");
    }

    private static boolean isTimestamp(MySqlColumn column) {
        return column.dataType().equals("timestamp");
    }

    private static boolean isText(MySqlColumn column) {
        return column.collation() != null || column.dataType().equals("json");
    }
}
