package io.lockstep.config.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Layout;
import io.lockstep.config.Naming;
import io.lockstep.config.SourceSettings;
import io.lockstep.config.filter.Selector;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.shaping.Condition;
import io.lockstep.config.shaping.Mask;
import io.lockstep.config.shaping.ShapingRules;
import io.lockstep.config.shaping.ShardNames;
import io.lockstep.config.text.NameLimit;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the keys that carry a table's or a column's name, and finds those that apply to a table. */
final class OverrideKeys {
    /** The fixed parts of these keys. */
    static final List<String> WORDS = List.of(
            "column_type_override",
            "direct",
            "alias",
            "default_column_datatype_mapping",
            "databases",
            "tables",
            "primary_key",
            "partition_by",
            "settings",
            "where",
            "name",
            "merge_into");

    private static final Pattern COLUMN_KEY = Pattern.compile("column_type_override\\.(direct|alias)\\.(.*)");
    private static final Pattern DEFAULT_KEY = Pattern.compile("default_column_datatype_mapping\\.(.+)");
    private static final Pattern TABLE_KEY = Pattern.compile(
            "databases\\.([^.]+)\\.tables\\.(.+)\\.(primary_key|partition_by|settings|where|name|merge_into)");
    private static final Pattern TARGET = Pattern.compile("([^.*`\"\\s]+)\\.([^.*`\"\\s][^.*`\"\\n]*)");
    private static final String ANY = "*";
    private static final Comparator<TableRule> MOST_SPECIFIC = Comparator.comparing(
                    (TableRule rule) -> rule.table().contains(ANY))
            .thenComparing(rule -> rule.database().contains(ANY));

    /** Each name may hold {@code *}. */
    private record ColumnRule(String database, String namespace, String table, String column, String value) {
        /** Lower wins. A named column counts for most, then a named table. */
        int wildcardRank() {
            return Stream.of(column, table, namespace, database)
                    .mapToInt(name -> name.contains(ANY) ? 1 : 0)
                    .reduce(0, (sum, wild) -> sum * 2 + wild);
        }
    }

    private record TableRule(String database, String table, String clause, String value) {
        boolean names() {
            return clause.equals("name") || clause.equals("merge_into");
        }
    }

    private final SourceSettings source;
    private final Naming naming;
    private final String pipeline;
    private final List<ColumnRule> types = new ArrayList<>();
    private final List<ColumnRule> aliases = new ArrayList<>();
    private final List<TableRule> clauses = new ArrayList<>();
    private final Map<String, Condition> conditions = new HashMap<>();
    private final Map<String, TableId> targets = new HashMap<>();
    private final List<Selector> selectors = new ArrayList<>();

    /** @param naming gives the names of the tables that have no key for theirs */
    OverrideKeys(ConfigKeys keys, SourceSettings source, Naming naming, String pipeline, String stateDatabase) {
        this.pipeline = pipeline;
        this.source = source;
        this.naming = naming;
        each(keys, COLUMN_KEY, (key, value) -> addColumnRule(keys, key, value));
        types.sort(Comparator.comparingInt(ColumnRule::wildcardRank));
        aliases.sort(Comparator.comparingInt(ColumnRule::wildcardRank));
        each(
                keys,
                DEFAULT_KEY,
                (key, value) -> types.add(tracked(key, new ColumnRule(ANY, ANY, ANY, key.group(1), value))));
        each(keys, TABLE_KEY, (key, value) -> {
            TableRule rule = new TableRule(key.group(1), key.group(2), key.group(3), value);
            clauses.add(rule);
            if (rule.clause().equals("where")) {
                addCondition(keys, key.group(), value);
            } else if (rule.names()) {
                addTarget(keys, key.group(), value, stateDatabase);
            }
            selectors.add(Selector.ofTables(key.group(), table -> applies(rule, table)));
        });
    }

    private void addCondition(ConfigKeys keys, String key, String sql) {
        try {
            conditions.put(sql, Condition.parse(sql, source.kind() == SourceSettings.Kind.POSTGRES));
        } catch (IllegalArgumentException unusable) {
            keys.refuse(key, unusable.getMessage() + ".");
        }
    }

    private void addTarget(ConfigKeys keys, String key, String value, String stateDatabase) {
        Matcher parts = TARGET.matcher(value);
        if (!parts.matches()) {
            keys.refuse(key, "must be database.table, with no quotes and no wildcard.");
        } else if (List.of(
                        stateDatabase, stateDatabase + "_trash", "system", "information_schema", "INFORMATION_SCHEMA")
                .contains(parts.group(1))) {
            keys.refuse(key, "names a database that ClickHouse or Lockstep's state uses. Choose another.");
        } else {
            targets.put(value, NameLimit.fit(new TableId(parts.group(1), parts.group(2))));
        }
    }

    /** A table's name in ClickHouse. */
    TableId replicaOf(TableId table) {
        return nameRule(table)
                .map(rule -> rule.clause().equals("name")
                        ? target(rule)
                        : new ShardNames(target(rule)).replicaOf(ShardNames.source(pipeline, table)))
                .orElseGet(() -> naming.replicaOf(table));
    }

    private Optional<TableRule> nameRule(TableId table) {
        // The copy that an online schema change makes of a shard would show its rows a second time.
        boolean copy = TableFilter.isWorkingTable(table);
        return clauses.stream()
                .filter(rule -> rule.names() && targets.containsKey(rule.value()) && applies(rule, table))
                .filter(rule -> !copy || !rule.table().contains(ANY))
                .min(MOST_SPECIFIC);
    }

    private TableId target(TableRule rule) {
        return requireNonNull(targets.get(rule.value()));
    }

    ShapingRules shaping(List<Mask> masks) {
        Set<TableId> merged = clauses.stream()
                .filter(rule -> rule.clause().equals("merge_into") && targets.containsKey(rule.value()))
                .map(this::target)
                .collect(toSet());
        return new ShapingRules(
                masks,
                this::conditionsOf,
                table -> nameRule(table).isPresent(),
                merged,
                !(masks.isEmpty() && conditions.isEmpty() && targets.isEmpty()));
    }

    private List<Condition> conditionsOf(TableId table) {
        List<TableRule> rules = clauses.stream()
                .filter(rule -> rule.clause().equals("where") && applies(rule, table))
                .sorted(MOST_SPECIFIC)
                .toList();
        return rules.stream()
                .takeWhile(rule -> MOST_SPECIFIC.compare(rule, rules.get(0)) == 0)
                .flatMap(rule -> Stream.ofNullable(conditions.get(rule.value())))
                .distinct()
                .toList();
    }

    /** The name that a key gives it, or that of the table which it is merged into. */
    Optional<TableId> givenName(TableId table) {
        return nameRule(table).map(this::target);
    }

    static boolean isKey(String key) {
        return Stream.of(COLUMN_KEY, DEFAULT_KEY, TABLE_KEY)
                .anyMatch(pattern -> pattern.matcher(key).matches());
    }

    List<Selector> selectors() {
        return List.copyOf(selectors);
    }

    private ColumnRule tracked(Matcher key, ColumnRule rule) {
        selectors.add(
                Selector.ofColumns(key.group(), (table, name) -> applies(rule, table) && matches(rule.column(), name)));
        return rule;
    }

    private static void each(ConfigKeys keys, Pattern pattern, BiConsumer<Matcher, String> action) {
        for (String key : keys.matching(pattern)) {
            Matcher parts = pattern.matcher(key);
            keys.text(key).filter(value -> parts.matches()).ifPresent(value -> action.accept(parts, value));
        }
    }

    private void addColumnRule(ConfigKeys keys, Matcher key, String value) {
        List<String> names = new ArrayList<>(List.of(key.group(2).split("\\.", -1)));
        if (names.size() == 3) {
            names.add(0, ANY);
        }
        if (names.size() != 4 || names.contains("")) {
            keys.refuse(key.group(), "must end in database.table.column or database.schema.table.column.");
            return;
        }
        ColumnRule rule = tracked(key, new ColumnRule(names.get(0), names.get(1), names.get(2), names.get(3), value));
        if (key.group(1).equals("direct")) {
            types.add(rule);
        } else if (value.matches("(?s)[^|]+\\|.+") && !rule.column().contains(ANY)) {
            aliases.add(rule);
        } else {
            keys.refuse(key.group(), "must name one column, and its value must be Type|expression.");
        }
    }

    Layout.Overrides of(TableId table) {
        List<ColumnRule> tableTypes =
                types.stream().filter(rule -> applies(rule, table)).toList();
        Map<String, Layout.Alias> tableAliases = new LinkedHashMap<>();
        aliases.stream()
                .filter(rule -> applies(rule, table))
                .map(OverrideKeys::alias)
                .forEach(alias -> tableAliases.putIfAbsent(alias.name(), alias));
        if (nameRule(table).filter(rule -> rule.clause().equals("merge_into")).isPresent()) {
            String literal = "'"
                    + ShardNames.source(pipeline, table).replace("\\", "\\\\").replace("'", "\\'") + "'";
            tableAliases.put(
                    ShardNames.SOURCE_COLUMN, new Layout.Alias("", ShardNames.SOURCE_COLUMN, "String", literal));
        }
        return new Layout.Overrides(
                column -> tableTypes.stream()
                        .filter(rule -> matches(rule.column(), column))
                        .map(ColumnRule::value)
                        .findFirst(),
                List.copyOf(tableAliases.values()),
                clause(table, "primary_key"),
                clause(table, "partition_by"),
                clause(table, "settings"));
    }

    /** Named as Altinity names it: {@code at} with {@code DateTime64(3)} gives {@code at_datetime64_3_}. */
    private static Layout.Alias alias(ColumnRule rule) {
        String[] sides = rule.value().split("\\|", 2);
        String type = sides[0].strip();
        String suffix = (type + "_").toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "_");
        return new Layout.Alias(rule.column(), rule.column() + "_" + suffix, type, sides[1].strip());
    }

    private boolean applies(ColumnRule rule, TableId table) {
        return isDatabase(rule.database(), table)
                && (matches(rule.namespace(), table.namespace())
                        || (rule.database().equals(ANY) && isDatabase(rule.namespace(), table)))
                && matches(rule.table(), table.name());
    }

    private boolean applies(TableRule rule, TableId table) {
        if (!rule.names()
                && givenName(table)
                        .filter(name ->
                                matches(rule.database(), name.namespace()) && matches(rule.table(), name.name()))
                        .isPresent()) {
            return true;
        }
        boolean ownName = source.database().isEmpty() || table.namespace().equals("public");
        if (!isDatabase(rule.database(), table)) {
            // PostgreSQL's users also write the schema in the database's place.
            return matches(rule.database(), table.namespace()) && matches(rule.table(), table.name());
        }
        return matches(rule.table(), naming.replicaOf(table).name())
                || matches(rule.table(), ownName ? table.name() : table.toString())
                || (rule.table().contains(".") && matches(rule.table(), table.toString()));
    }

    private @Nullable String clause(TableId table, String clause) {
        return clauses.stream()
                .filter(rule -> rule.clause().equals(clause) && applies(rule, table))
                .min(MOST_SPECIFIC)
                .map(TableRule::value)
                .orElse(null);
    }

    /** Matches the database's name on the source or in ClickHouse. */
    private boolean isDatabase(String pattern, TableId table) {
        return matches(pattern, source.database().isEmpty() ? table.namespace() : source.database())
                || matches(pattern, naming.replicaOf(table).namespace());
    }

    private static boolean matches(String pattern, String name) {
        if (!pattern.contains(ANY)) {
            return pattern.equalsIgnoreCase(name);
        }
        return name.matches(
                Stream.of(pattern.split("\\*", -1)).map(Pattern::quote).collect(joining(".*", "(?isu)", "")));
    }
}
