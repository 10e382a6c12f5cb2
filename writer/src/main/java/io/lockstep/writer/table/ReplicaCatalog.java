package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.literal;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.LateInserts;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Reads tables' definitions from ClickHouse. */
public final class ReplicaCatalog {
    private static final Set<String> KINDS = Set.of("DEFAULT", "MATERIALIZED", "ALIAS", "EPHEMERAL");
    private static final Pattern OPTION = Pattern.compile("COMMENT|TTL|SETTINGS|(CODEC|STATISTICS)\\(.*");
    private static final int MOST_NAMED = 50;

    private final ClickHouse clickHouse;

    public ReplicaCatalog(ClickHouse clickHouse) {
        this.clickHouse = clickHouse;
    }

    /** Those of the tables that exist. */
    public Map<TableId, ReplicaTable> describe(Collection<TableId> tables) {
        return find(tables).entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().get()));
    }

    /** The same, where each halts by itself if it is of a kind that Lockstep does not write. */
    public Map<TableId, Supplier<ReplicaTable>> find(Collection<TableId> tables) {
        Map<TableId, Supplier<ReplicaTable>> found = new HashMap<>();
        if (tables.isEmpty()) {
            return found;
        }
        Set<TableId> wanted = Set.copyOf(tables);
        String names = wanted.size() > MOST_NAMED ? "" : " AND name IN " + list(wanted, TableId::name);
        for (List<String> row : clickHouse.rows(
                "SELECT database, name, toString(uuid), create_table_query, engine_full, sorting_key, partition_key,"
                        + " comment FROM system.tables WHERE database IN " + list(wanted, TableId::namespace)
                        + names)) {
            TableId id = new TableId(row.get(0), row.get(1));
            if (wanted.contains(id)) {
                found.put(id, () -> table(id, row));
            }
        }
        return found;
    }

    /** The table, if it exists and is this owner's. */
    public Optional<ReplicaTable> describeOwn(TableId name, TableOwnership owner) {
        try {
            return Optional.ofNullable(describe(List.of(name)).get(name)).filter(owner::owns);
        } catch (Problem.Halt ofAnotherKind) {
            return Optional.empty();
        }
    }

    public List<TableId> tablesOf(String database) {
        return clickHouse.rows("SELECT name FROM system.tables WHERE database = " + literal(database)).stream()
                .map(row -> new TableId(database, row.get(0)))
                .toList();
    }

    Set<String> replicatedDatabases() {
        return clickHouse.databases("'Replicated'");
    }

    public boolean feedsViews(TableId table) {
        return !clickHouse
                .rows("SELECT 1 FROM system.tables WHERE " + is(table) + " AND notEmpty(dependencies_table)")
                .isEmpty();
    }

    /** The table's row in {@code system.tables}. */
    public static String is(TableId table) {
        return "database = " + literal(table.namespace()) + " AND name = " + literal(table.name());
    }

    static String list(Set<TableId> tables, Function<TableId, String> part) {
        return tables.stream().map(part).distinct().map(Sql::literal).collect(joining(", ", "(", ")"));
    }

    private static ReplicaTable table(TableId id, List<String> row) {
        String create = row.get(3);
        if (!create.startsWith("CREATE TABLE ")) {
            throw new Problem.Halt("ClickHouse has a view or dictionary named " + id
                    + ", where a replica table must go. Rename it, or map the source's database to another name.");
        }
        String engine = row.get(4).split("[ (]", 2)[0];
        if (!engine.endsWith("ReplacingMergeTree")) {
            throw new Problem.Halt("ClickHouse has a " + engine + " table named " + id
                    + ", where a replica table must go. Lockstep writes only ReplacingMergeTree tables, and"
                    + " replaces no other."
                    + " Rename it, or map the source's database to another name.");
        }
        List<ReplicaColumn> columns = new ArrayList<>();
        List<String> extras = new ArrayList<>();
        String body = Sql.split(create, ' ').stream()
                .filter(word -> word.startsWith("("))
                .findFirst()
                .orElse("()");
        for (String element : Sql.arguments(body)) {
            if (element.startsWith("`")) {
                columns.add(column(Sql.split(element, ' ')));
            } else if (!element.startsWith("CONSTRAINT " + LateInserts.CONSTRAINT + " ")) {
                extras.add(element);
            }
        }
        return new ReplicaTable(
                id, row.get(2), columns, extras, engine(row.get(4), row.get(5), row.get(6)), row.get(7));
    }

    private static ReplicaColumn column(List<String> words) {
        boolean computed = words.size() > 2 && KINDS.contains(words.get(2));
        int start = computed ? 3 : 2;
        int end = start;
        while (end < words.size() && !OPTION.matcher(words.get(end)).matches()) {
            end++;
        }
        return new ReplicaColumn(
                Sql.unquote(words.get(0)),
                words.get(1),
                computed ? words.get(2) : "",
                String.join(" ", words.subList(start, end)),
                String.join(" ", words.subList(end, words.size())));
    }

    private static ReplicaTable.Engine engine(String full, String sortingKey, String partitionKey) {
        List<String> words = Sql.split(full, ' ');
        // A replicated engine's first arguments are its path and name, which are strings.
        List<String> arguments = Sql.arguments(words.get(0)).stream()
                .filter(argument -> !argument.startsWith("'"))
                .map(Sql::unquote)
                .toList();
        int afterKey = Math.min(words.size(), words.indexOf("ORDER") + 3);
        List<String> tail = words.subList(afterKey, words.size());
        int settings = tail.contains("SETTINGS") ? tail.lastIndexOf("SETTINGS") : tail.size();
        int ttl = tail.contains("TTL") ? tail.indexOf("TTL") + 1 : settings;
        return new ReplicaTable.Engine(
                arguments.isEmpty() ? "" : arguments.get(0),
                arguments.size() < 2 ? "" : arguments.get(1),
                Sql.keyParts(sortingKey),
                partitionKey,
                String.join(" ", tail.subList(ttl, settings)),
                Sql.split(String.join(" ", tail.subList(Math.min(settings + 1, tail.size()), tail.size())), ','));
    }
}
