package io.lockstep.config.filter;

import io.lockstep.model.TableId;
import java.util.Collection;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which tables and columns are replicated, by Debezium's include and exclude lists.
 *
 * @param database PostgreSQL's, which people write before a schema or in its place; empty for MySQL
 * @param shapingReads set where tables are shaped: the further columns that a source delivers for that alone
 */
public record TableFilter(
        NameRule namespaces,
        NameRule tables,
        NameRule columns,
        String database,
        @Nullable BiPredicate<TableId, String> shapingReads) {
    public static final TableFilter ALL = new TableFilter(NameRule.ALL, NameRule.ALL, NameRule.ALL, "");

    /** What gh-ost and pt-online-schema-change append to the name of a table that they copy, after putting _ before it. */
    private static final Pattern COPY_SUFFIX = Pattern.compile("(?i)(_\\d{14}_del|_(gho|ghc|ghk|del|new|old))$");

    private static final Pattern STAGING =
            Pattern.compile("(?i)^_*(%1$s)_|^_+|_+(%1$s)$".formatted("tmp|temp|new|gho|staging|stage"));

    private static final int LONGEST_MYSQL_NAME = 64;

    public TableFilter(NameRule namespaces, NameRule tables, NameRule columns, String database) {
        this(namespaces, tables, columns, database, null);
    }

    /** A name passes if it matches an include pattern whole, or there is none, and no exclusion names it. */
    public record NameRule(List<Pattern> include, List<Exclusion> exclude) {
        public static final NameRule ALL = new NameRule(List.of(), List.of());

        private NameRule excluding(Collection<String> names) {
            return new NameRule(
                    include,
                    Stream.concat(exclude.stream(), names.stream().map(Exclusion::exactly))
                            .toList());
        }

        private boolean admits(String name) {
            return include.isEmpty()
                    || include.stream()
                            .anyMatch(pattern -> pattern.matcher(name).matches());
        }

        private boolean mayAdmit(String start) {
            return include.isEmpty()
                    || include.stream()
                            .map(pattern -> pattern.matcher(start))
                            .anyMatch(matcher -> matcher.matches() || matcher.hitEnd());
        }

        private boolean excludes(Supplier<List<String>> nameForms) {
            return exclude.stream().anyMatch(exclusion -> exclusion.matches(nameForms.get()));
        }
    }

    public boolean includesNamespace(String namespace) {
        return namespaces.admits(namespace) && !namespaces.excludes(() -> nameForms(namespace));
    }

    public boolean includes(TableId table) {
        return namespaces.admits(table.namespace())
                && tables.admits(table.toString())
                && columns.mayAdmit(table + ".")
                && !excludes(table)
                && !mayCopyExcluded(table);
    }

    public boolean includes(TableId table, String column) {
        return (columns.admits(table + "." + column) && !excludes(table, column))
                || (shapingReads != null && shapingReads.test(table, column));
    }

    /** For a source whose tables are shaped. It also delivers these columns, and every column's declaration. */
    public TableFilter forShaping(BiPredicate<TableId, String> needed) {
        return new TableFilter(
                namespaces,
                tables,
                columns,
                database,
                (table, column) -> needed.test(table, column) && !includes(table, column));
    }

    public boolean shaped() {
        return shapingReads != null;
    }

    /** Whether an exclude list names it, rather than an include list leaving it out. An exclusion survives a rename. */
    public boolean excludes(TableId table) {
        return namespaces.excludes(() -> nameForms(table.namespace()))
                || withOriginals(table).anyMatch(id -> tables.excludes(() -> nameForms(id)));
    }

    /** The same for a column. */
    public boolean excludes(TableId table, String column) {
        return !columns.exclude.isEmpty()
                && withOriginals(table).anyMatch(id -> columns.excludes(() -> nameForms(id, column)));
    }

    /** Also excludes these tables and columns, given by their full names. */
    public TableFilter excluding(Collection<String> moreTables, Collection<String> moreColumns) {
        return new TableFilter(
                namespaces, tables.excluding(moreTables), columns.excluding(moreColumns), database, shapingReads);
    }

    /** With the include lists alone. */
    public TableFilter withoutExclusions() {
        return new TableFilter(
                new NameRule(namespaces.include, List.of()),
                new NameRule(tables.include, List.of()),
                new NameRule(columns.include, List.of()),
                database);
    }

    List<String> nameForms(String namespace) {
        return database.isEmpty() ? List.of(namespace) : List.of(namespace, database + "." + namespace);
    }

    List<String> nameForms(TableId table) {
        return database.isEmpty()
                ? List.of(table.toString(), table.name())
                : List.of(
                        table.toString(),
                        table.name(),
                        database + "." + table,
                        database + "." + table.name(),
                        database + "." + table.namespace() + "_" + table.name());
    }

    public List<String> nameForms(TableId table, String column) {
        return Stream.concat(nameForms(table).stream().map(name -> name + "." + column), Stream.of(column))
                .toList();
    }

    /** Whether its name is one that an online schema change gives to the copy of a table. */
    public static boolean isWorkingTable(TableId table) {
        return withOriginals(table).count() > 1;
    }

    /** The table, and the originals that its name suggests if it is the copy of an online schema change. */
    public static Stream<TableId> withOriginals(TableId table) {
        return Stream.concat(
                Stream.of(table), COPY_SUFFIX.matcher(table.name()).find() ? stems(table) : Stream.empty());
    }

    /**
     * Both tools cut a name that would be too long. Then only the start of its original is known, and all of it stays
     * out.
     */
    private boolean mayCopyExcluded(TableId table) {
        return table.name().length() == LONGEST_MYSQL_NAME
                && stems(table)
                        .flatMap(stem -> Stream.of(
                                stem, new TableId(stem.namespace(), stem.name().replaceFirst("_(ne?|ol?)?$", ""))))
                        .anyMatch(stem -> Stream.concat(tables.exclude.stream(), columns.exclude.stream())
                                .anyMatch(exclusion -> exclusion.beginsWith(nameForms(stem))));
    }

    /** pt-online-schema-change adds underscores until the name is free, and the original may have some of its own. */
    private static Stream<TableId> stems(TableId table) {
        String name = COPY_SUFFIX.matcher(table.name()).replaceFirst("");
        return Stream.iterate(name, rest -> rest.startsWith("_"), rest -> rest.substring(1))
                .map(rest -> new TableId(table.namespace(), rest.substring(1)));
    }

    /** Whether a renamed table stays excluded. A staging table ({@code orders_tmp}) given its final name does not. */
    public boolean staysExcluded(TableId from, TableId to) {
        return excludes(from)
                && (from.name().equals(to.name())
                        || !STAGING.matcher(from.name()).replaceAll("").equals(to.name()));
    }
}
