package io.lockstep.writer.table;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.shaping.ShardNames;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.sql.ReservedColumns;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.TypeMapping;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The table of ClickHouse's Merge engine that reads a set of shards as one. It has every column of any shard, in a type
 * that holds the values of all, and it exists for as long as a shard does. Any pipeline may bring it up to date.
 */
public record MergedTable(ClickHouse clickHouse, ClickHouseDdl ddl, TableId name) {
    private static final String COMMENT = "Shards that Lockstep reads as one table";

    /** All that exist, whichever pipelines they are of. */
    public static List<TableId> all(ClickHouse clickHouse) {
        return clickHouse
                .rows("SELECT database, name FROM system.tables WHERE engine = 'Merge' AND comment = "
                        + Sql.literal(COMMENT))
                .stream()
                .map(row -> new TableId(row.get(0), row.get(1)))
                .toList();
    }

    /** Throws a refusal if its name is that of another table. */
    public void requireFreeName() {
        if (clickHouse.hasRows(
                "SELECT 1 FROM system.tables WHERE " + Sql.isTable(name) + " AND comment != " + Sql.literal(COMMENT))) {
            throw new Problem.Refusal("ClickHouse has a table named " + name
                    + ", where merge_into must put its own. Rename it, or merge into another name.");
        }
    }

    /** A problem for each materialized view that waits for inserts into it. */
    public List<Finding> starvedViews() {
        return new ReplicaCatalog(clickHouse)
                .viewsOfInserts(name).stream()
                        .map(view -> Finding.error(
                                "The materialized view " + view
                                        + " gets no rows, since nothing is inserted into the merged table " + name
                                        + ".",
                                "Make it a refreshable view, or put a view on each shard in "
                                        + new ShardNames(name).database() + "."))
                        .toList();
    }

    public void update() {
        ShardNames shards = new ShardNames(name);
        List<ReplicaColumn> wanted =
                union(columns(shards.database(), "startsWith(table, " + Sql.literal(shards.prefix()) + ")"));
        List<ReplicaColumn> actual = columns(name.namespace(), "table = " + Sql.literal(name.name())).values().stream()
                .flatMap(List::stream)
                .toList();
        if (!Set.copyOf(wanted).equals(Set.copyOf(actual))) {
            requireFreeName();
            ddl.createDatabase(name.namespace()).run(clickHouse);
            (wanted.isEmpty()
                            ? ddl.drop(name)
                            : ddl.merge(name, wanted, shards.database(), "^" + shards.prefix(), COMMENT))
                    .run(clickHouse);
        }
    }

    private Map<String, List<ReplicaColumn>> columns(String database, String tables) {
        Map<String, List<ReplicaColumn>> found = new LinkedHashMap<>();
        for (List<String> row :
                clickHouse.rows("SELECT table, name, type FROM system.columns WHERE database = " + Sql.literal(database)
                        + " AND " + tables + " AND default_kind != 'EPHEMERAL' ORDER BY table, position")) {
            found.computeIfAbsent(row.get(0), none -> new ArrayList<>())
                    .add(new ReplicaColumn(ReservedColumns.inSource(row.get(1)), row.get(2)));
        }
        return found;
    }

    private List<ReplicaColumn> union(Map<String, List<ReplicaColumn>> shards) {
        Map<String, List<ReplicaColumn>> byName = new LinkedHashMap<>();
        shards.values().stream().flatMap(List::stream).forEach(column -> byName.computeIfAbsent(
                        column.name(), none -> new ArrayList<>())
                .add(column));
        return byName.values().stream()
                .map(versions -> {
                    String type = commonType(versions.stream()
                            .map(ReplicaColumn::type)
                            .distinct()
                            .sorted()
                            .toList());
                    boolean nullable = versions.size() < shards.size()
                            || versions.stream()
                                    .anyMatch(column -> column.parsed().nullable());
                    return versions.get(0).typed(nullable ? TypeMapping.orNull(type) : type);
                })
                .toList();
    }

    /** Text holds the values of types that no other does. */
    private String commonType(List<String> types) {
        if (types.size() == 1) {
            return types.get(0);
        }
        String values = types.stream()
                .map(type -> "defaultValueOfTypeName(" + Sql.literal(type) + ")")
                .collect(joining(", "));
        try {
            String array = clickHouse.value("SELECT toTypeName([" + values + "])");
            return array.matches(".*(Variant|Dynamic).*")
                    ? widest(types)
                    : array.substring("Array(".length(), array.length() - 1);
        } catch (StatementRejected none) {
            return widest(types);
        }
    }

    /** ClickHouse finds no common type for UInt64 and a signed integer. */
    private static String widest(List<String> types) {
        return types.stream().allMatch(type -> type.matches("(Nullable\\()?U?Int(8|16|32|64)\\)?"))
                ? "Int128"
                : "String";
    }
}
