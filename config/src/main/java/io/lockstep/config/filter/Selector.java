package io.lockstep.config.filter;

import io.lockstep.model.TableId;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A part of the configuration that picks tables or columns, and so may pick none by mistake. */
public record Selector(String label, BiPredicate<TableId, List<String>> picks) {

    public static Stream<Selector> includes(TableFilter filter) {
        return Stream.of(
                        each(
                                namespaceKey(filter) + ".include.list",
                                filter.namespaces().include(),
                                Pattern::pattern,
                                (pattern, table, columns) ->
                                        pattern.matcher(table.namespace()).matches()),
                        each(
                                "table.include.list",
                                filter.tables().include(),
                                Pattern::pattern,
                                (pattern, table, columns) ->
                                        pattern.matcher(table.toString()).matches()),
                        each(
                                "column.include.list",
                                filter.columns().include(),
                                Pattern::pattern,
                                (pattern, table, columns) -> columns.stream()
                                        .anyMatch(column -> pattern.matcher(table + "." + column)
                                                .matches())))
                .flatMap(selectors -> selectors);
    }

    /** Of tables and columns. To be held against what {@link TableFilter#withoutExclusions} passes. */
    public static Stream<Selector> exclusions(TableFilter filter) {
        return Stream.concat(
                each(
                        "table.exclude.list",
                        filter.tables().exclude(),
                        Exclusion::text,
                        (exclusion, table, columns) -> exclusion.matches(filter.nameForms(table))),
                each(
                        "column.exclude.list",
                        filter.columns().exclude(),
                        Exclusion::text,
                        (exclusion, table, columns) -> columns.stream()
                                .anyMatch(column -> exclusion.matches(filter.nameForms(table, column)))));
    }

    /** A sentence for each that picks none of these tables, which come with their columns' names. */
    public static List<String> unmatched(Stream<Selector> selectors, Map<TableId, List<String>> tables) {
        return selectors
                .filter(selector -> tables.entrySet().stream()
                        .noneMatch(table -> selector.picks.test(table.getKey(), table.getValue())))
                .map(selector -> selector.label + " matches nothing.")
                .toList();
    }

    private interface EntryMatcher<T> {
        boolean picks(T entry, TableId table, List<String> columns);
    }

    private static <T> Stream<Selector> each(
            String key, List<T> entries, Function<T, String> text, EntryMatcher<T> test) {
        return entries.stream()
                .map(entry -> new Selector(
                        text.apply(entry) + " in " + key, (table, columns) -> test.picks(entry, table, columns)));
    }

    private static String namespaceKey(TableFilter filter) {
        return filter.database().isEmpty() ? "database" : "schema";
    }
}
