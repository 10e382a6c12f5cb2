package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.literal;
import static java.util.stream.Collectors.toSet;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.sql.ReservedColumns;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Finds the plain views of a table. ClickHouse lets an ALTER break those silently, unlike materialized ones. */
public record PlainViews(ClickHouse clickHouse) {
    private static final Pattern TABLE = Pattern.compile("TABLE id: (\\d+),.* table_name: (.*?)(?:, final: .*)?");
    private static final Pattern PARAMETER = Pattern.compile("\\{\\w+:");
    private static final Pattern COLUMN =
            Pattern.compile("COLUMN id: \\d+,.* column_name: (.*), result_type: .*, source_id: (\\d+)");

    /** The user's views that read a table, each with the columns that it reads. */
    public Map<TableId, Set<String>> reading(TableId table) {
        Map<TableId, Set<String>> views = new LinkedHashMap<>();
        for (List<String> row : clickHouse.rows(
                "SELECT database, name, as_select FROM system.tables WHERE engine = 'View' AND (position(as_select, "
                        + literal(table.name()) + ") > 0 OR position(as_select, "
                        + literal(Sql.identifier(table.name()))
                        + ") > 0) AND lower(database) != 'information_schema' AND NOT " + MergedTable.IS_ONE
                        + " ORDER BY database, name")) {
            columns(row.get(2), table).ifPresent(columns -> views.put(new TableId(row.get(0), row.get(1)), columns));
        }
        return views;
    }

    /** By ClickHouse's own analysis, since a name in the text may be an alias or another table's column. */
    private Optional<Set<String>> columns(String query, TableId table) {
        List<String> tree;
        try {
            tree = clickHouse.column("EXPLAIN QUERY TREE " + query);
        } catch (StatementRejected | Problem.Refusal brokenOrForbidden) {
            // One with parameters cannot be analysed, so its text must do.
            boolean reads =
                    PARAMETER.matcher(query).find() && query.replace("`", "").contains(table.toString());
            return reads ? Optional.of(SqlTokens.names(query)) : Optional.empty();
        }
        Set<String> sources = firstGroups(tree, TABLE, table.toString()::equals);
        return sources.isEmpty() ? Optional.empty() : Optional.of(firstGroups(tree, COLUMN, sources::contains));
    }

    /** The first group of each line that matches, and whose second group passes the test. */
    private static Set<String> firstGroups(List<String> lines, Pattern pattern, Predicate<String> secondGroup) {
        return lines.stream()
                .map(line -> pattern.matcher(line.strip()))
                .filter(node -> node.matches() && secondGroup.test(node.group(2)))
                .map(node -> ReservedColumns.inSource(node.group(1)))
                .collect(toSet());
    }
}
