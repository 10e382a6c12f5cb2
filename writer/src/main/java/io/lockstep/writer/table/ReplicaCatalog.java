package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.client.Shards;
import io.lockstep.writer.sql.Sql;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Looks up tables in ClickHouse. */
public record ReplicaCatalog(ClickHouse clickHouse) {
    private static final int MAX_NAMED = 50;

    /** Those of the tables that exist. Halts if one is of a kind that Lockstep does not write. */
    public Map<TableId, ReplicaTable> describe(Collection<TableId> tables) {
        Map<TableId, ReplicaTable> found = new HashMap<>();
        find(tables).forEach((id, parse) -> found.put(id, parse.get()));
        return found;
    }

    /** The same, but each table is parsed on demand, so that one table's halt does not hide the others. */
    public Map<TableId, Supplier<ReplicaTable>> find(Collection<TableId> tables) {
        Map<TableId, Supplier<ReplicaTable>> found = new HashMap<>();
        if (tables.isEmpty()) {
            return found;
        }
        Shards shards = clickHouse.shards().orElse(null);
        Map<TableId, DistributedTable> sharded = new HashMap<>();
        rows(clickHouse, SystemTablesParser.COLUMNS, Set.copyOf(tables)).forEach((id, row) -> {
            Optional<DistributedTable> table = DistributedTable.parse(row.get(SystemTablesParser.ENGINE));
            if (shards != null && table.isPresent()) {
                sharded.put(id, table.get());
            } else {
                found.put(id, () -> SystemTablesParser.table(id, row));
            }
        });
        if (shards != null && !sharded.isEmpty()) {
            found.putAll(new ShardedCatalog(shards).find(sharded));
        }
        return found;
    }

    /** Of {@code system.tables}. The columns begin with the database and the name. */
    static Map<TableId, List<String>> rows(ClickHouse server, String columns, Set<TableId> tables) {
        Map<TableId, List<String>> rows = new HashMap<>();
        server.rows("SELECT " + columns + " FROM system.tables WHERE " + Sql.amongTables(tables, "name", MAX_NAMED))
                .forEach(row -> rows.put(new TableId(row.get(0), row.get(1)), row));
        rows.keySet().retainAll(tables);
        return rows;
    }

    /** The table, if it exists and belongs to this pipeline. */
    public Optional<ReplicaTable> describeOwn(TableId name, TableOwnership owner) {
        try {
            return Optional.ofNullable(describe(List.of(name)).get(name)).filter(owner::owns);
        } catch (Problem.Halt ofAnotherKind) {
            return Optional.empty();
        }
    }

    /** The tables of a database whose names start with this. */
    List<TableId> tablesOf(String database, String start) {
        return clickHouse.column("SELECT name FROM system.tables WHERE database = " + literal(database)).stream()
                .filter(name -> name.startsWith(start))
                .map(name -> new TableId(database, name))
                .toList();
    }

    /** Of a table of any kind; empty if there is none. */
    public Optional<String> uuid(TableId table) {
        return clickHouse
                .column("SELECT " + DistributedTable.IDENTITY + " FROM system.tables WHERE " + Sql.isTable(table))
                .stream()
                .findFirst();
    }

    /** Whether it is the empty table that stands in while another is renamed under its views. */
    public boolean isPlaceholder(TableId table) {
        return clickHouse.hasRows("SELECT 1 FROM system.tables WHERE " + Sql.isTable(table)
                + " AND engine = 'Null' AND position(create_table_query, '(`placeholder` UInt8)') > 0");
    }

    public boolean feedsViews(TableId table) {
        return usage(List.of(table)).getOrDefault(table, TableUsage.UNKNOWN).feedsViews();
    }

    /** Of those of the tables that exist. */
    public Map<TableId, TableUsage> usage(Collection<TableId> tables) {
        String columns =
                "database, name, engine = 'ReplacingMergeTree' AND total_rows = 0, notEmpty(dependencies_table)";
        Map<TableId, TableUsage> found = new HashMap<>();
        rows(clickHouse, columns, Set.copyOf(tables))
                .forEach((id, row) -> found.put(
                        id, new TableUsage(row.get(2).equals("1"), row.get(3).equals("1"))));
        return found;
    }

    /** The materialized views that wait for inserts into a table. A refreshable one does not. */
    List<TableId> viewsOfInserts(TableId table) {
        return clickHouse
                .rows("SELECT database, name FROM system.tables WHERE engine = 'MaterializedView' AND (database, name)"
                        + " IN (SELECT arrayJoin(arrayZip(dependencies_database, dependencies_table)) FROM"
                        + " system.tables WHERE " + Sql.isTable(table)
                        + ") AND NOT match(create_table_query, ' REFRESH (EVERY|AFTER) ') ORDER BY 1, 2")
                .stream()
                .map(row -> new TableId(row.get(0), row.get(1)))
                .toList();
    }

    /** The highest version in a table, up to an unsigned limit. Negative if it is 2^63 or more. */
    public long highestVersion(ReplicaTable table, long limit) {
        return Long.parseUnsignedLong(clickHouse.value(highestVersionQuery(table, limit)));
    }

    static String highestVersionQuery(ReplicaTable table, long limit) {
        String version = quote(table.engine().version());
        return "SELECT maxIf(" + version + ", " + version + " <= " + Long.toUnsignedString(limit) + ") FROM "
                + quote(table.name());
    }
}
