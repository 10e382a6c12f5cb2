package io.lockstep.writer.table;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.shaping.ShardNames;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.sql.ReservedColumns;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The table of ClickHouse's Merge engine that reads a set of shards as one, or the view that does so where ClickHouse is
 * sharded too. It exists for as long as a shard does, and any pipeline may bring it up to date.
 */
public record MergedTable(ClickHouse clickHouse, ClickHouseDdl ddl, TableId name) {
    private static final String COMMENT = "Shards that Lockstep reads as one table";
    /** The condition for its row in {@code system.tables}. */
    static final String IS_ONE = "startsWith(comment, " + Sql.literal(COMMENT) + ")";

    /** All that exist, whichever pipelines they are of. */
    public static List<TableId> all(ClickHouse clickHouse) {
        return clickHouse
                .rows("SELECT database, name FROM system.tables WHERE engine IN ('Merge', 'View') AND " + IS_ONE)
                .stream()
                .map(row -> new TableId(row.get(0), row.get(1)))
                .toList();
    }

    public boolean reads(TableId replica) {
        return new ShardNames(name).isShard(replica);
    }

    /** Those of every pipeline. */
    public List<TableId> shards() {
        ShardNames names = new ShardNames(name);
        return new ReplicaCatalog(clickHouse).tablesOf(names.database(), names.prefix());
    }

    /** Throws a refusal if its name is that of another table. */
    public void requireFreeName() {
        if (clickHouse.hasRows("SELECT 1 FROM system.tables WHERE " + Sql.isTable(name) + " AND NOT " + IS_ONE)) {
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
        ShardNames names = new ShardNames(name);
        String database = names.database();
        Map<String, List<ReplicaColumn>> shards =
                columns(database, "startsWith(table, " + Sql.literal(names.prefix()) + ")");
        List<ReplicaColumn> wanted = new MergedColumns(clickHouse).of(shards);
        boolean distributed = clickHouse.hasRows("SELECT 1 FROM system.tables WHERE database = " + Sql.literal(database)
                + " AND startsWith(name, " + Sql.literal(names.prefix()) + ") AND engine = 'Distributed'");
        String query = distributed ? union(database, shards, wanted) : "";
        String comment = distributed ? COMMENT + " " + Shaping.digest(query) : COMMENT;
        List<String> found = clickHouse.column("SELECT comment FROM system.tables WHERE " + Sql.isTable(name));
        boolean current = wanted.isEmpty()
                ? found.stream().noneMatch(text -> text.startsWith(COMMENT))
                : found.contains(comment) && (distributed || Set.copyOf(wanted).equals(ownColumns()));
        if (current) {
            return;
        }
        requireFreeName();
        ddl.createDatabase(name.namespace()).run(clickHouse);
        if (wanted.isEmpty() || (!found.isEmpty() && found.contains(COMMENT) == distributed)) {
            // It has no shard left, or a view and a table take each other's place.
            ddl.drop(name).run(clickHouse);
        }
        if (!wanted.isEmpty()) {
            (distributed
                            ? ddl.view(name, "(" + query + ") COMMENT " + Sql.literal(comment))
                            : ddl.merge(name, wanted, database, "^" + names.prefix(), comment))
                    .run(clickHouse);
        }
    }

    /** Over Distributed tables, a Merge table loses ALIAS columns, miscounts by them, and fails where types differ. */
    private static String union(String database, Map<String, List<ReplicaColumn>> shards, List<ReplicaColumn> wanted) {
        return shards.entrySet().stream()
                .map(shard -> wanted.stream()
                        .map(column -> value(column, shard.getValue()))
                        .collect(joining(
                                ", ",
                                "SELECT ",
                                " FROM " + Sql.quote(new TableId(database, shard.getKey())) + " FINAL")))
                .collect(joining(" UNION ALL "));
    }

    private static String value(ReplicaColumn column, List<ReplicaColumn> shard) {
        String name = Sql.quote(column.name());
        String type = Sql.literal(column.type());
        if (shard.contains(column)) {
            return name;
        }
        boolean present = shard.stream().anyMatch(own -> own.name().equals(column.name()));
        return (present ? "CAST(" + name + ", " + type + ")" : "defaultValueOfTypeName(" + type + ")") + " AS " + name;
    }

    private Set<ReplicaColumn> ownColumns() {
        return columns(name.namespace(), "table = " + Sql.literal(name.name())).values().stream()
                .flatMap(List::stream)
                .collect(toSet());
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
}
