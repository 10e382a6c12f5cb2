package io.lockstep.config;

import io.lockstep.model.TableId;
import java.util.List;
import java.util.regex.Pattern;

/** Which tables and columns are replicated, by Debezium's include and exclude lists. */
public record TableFilter(Rule namespaces, Rule tables, Rule columns) {
    public static final TableFilter ALL = new TableFilter(Rule.ALL, Rule.ALL, Rule.ALL);

    /** A name passes if it matches an include pattern whole, or there is none, and matches no exclude pattern. */
    public record Rule(List<Pattern> include, List<Pattern> exclude) {
        public static final Rule ALL = new Rule(List.of(), List.of());

        boolean passes(String name) {
            return (include.isEmpty() || matches(include, name)) && !matches(exclude, name);
        }

        private static boolean matches(List<Pattern> patterns, String name) {
            return patterns.stream().anyMatch(pattern -> pattern.matcher(name).matches());
        }
    }

    public boolean includesNamespace(String namespace) {
        return namespaces.passes(namespace);
    }

    public boolean includes(TableId table) {
        return includesNamespace(table.namespace()) && tables.passes(table.toString());
    }

    public boolean includes(TableId table, String column) {
        return columns.passes(table + "." + column);
    }

    /** Whether an exclude list names it, rather than an include list leaving it out. That follows it through a rename. */
    public boolean excludes(TableId table) {
        return Rule.matches(namespaces.exclude, table.namespace()) || Rule.matches(tables.exclude, table.toString());
    }

    /** The same for a column. */
    public boolean excludes(TableId table, String column) {
        return Rule.matches(columns.exclude, table + "." + column);
    }
}
