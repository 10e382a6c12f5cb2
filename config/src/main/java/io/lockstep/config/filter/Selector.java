package io.lockstep.config.filter;

import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An include pattern, exclusion or override. It picks tables or columns, and is reported if it picks none. */
public record Selector(String label, BiPredicate<TableId, List<String>> picks) {
    public static Stream<Selector> includes(TableFilter filter) {
        String level = filter.database().isEmpty() ? "database" : "schema";
        List<Selector> all = new ArrayList<>();
        for (Pattern pattern : filter.namespaces().include()) {
            all.add(ofTables(pattern + " in " + level + ".include.list", table -> matches(pattern, table.namespace())));
        }
        for (Pattern pattern : filter.tables().include()) {
            all.add(ofTables(pattern + " in table.include.list", table -> matches(pattern, table.toString())));
        }
        for (Pattern pattern : filter.columns().include()) {
            all.add(ofColumns(
                    pattern + " in column.include.list", (table, name) -> matches(pattern, table + "." + name)));
        }
        return all.stream();
    }

    /** The table and column exclusions. Test them against what {@link TableFilter#withoutExclusions} passes. */
    public static Stream<Selector> exclusions(TableFilter filter) {
        return Stream.concat(
                filter.tables().exclude().stream()
                        .map(entry -> ofTables(
                                entry.text() + " in table.exclude.list",
                                table -> entry.matches(filter.nameForms(table)))),
                filter.columns().exclude().stream()
                        .map(entry -> ofColumns(
                                entry.text() + " in column.exclude.list",
                                (table, column) -> entry.matches(filter.nameForms(table, column)))));
    }

    /** A warning for each selector that picks none of these tables, which come with their columns' names. */
    public static List<String> unmatched(Stream<Selector> selectors, Map<TableId, List<String>> tables) {
        return selectors
                .filter(selector -> tables.entrySet().stream()
                        .noneMatch(table -> selector.picks.test(table.getKey(), table.getValue())))
                .map(selector -> selector.label + " matches nothing.")
                .toList();
    }

    public static Selector ofTables(String label, Predicate<TableId> picks) {
        return new Selector(label, (table, columns) -> picks.test(table));
    }

    public static Selector ofColumns(String label, BiPredicate<TableId, String> picks) {
        return new Selector(label, (table, columns) -> columns.stream().anyMatch(column -> picks.test(table, column)));
    }

    private static boolean matches(Pattern pattern, String name) {
        return pattern.matcher(name).matches();
    }
}
