package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.TableId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A table that has parts and mutations, on one server: a replica table itself, or one shard of it. */
public record LocalTable(ClickHouse server, TableId name) {
    /** Those that hold a replica table's rows, in the order of the shards. */
    public static List<LocalTable> of(ClickHouse clickHouse, TableId table) {
        return requireNonNull(of(clickHouse, Set.of(table)).get(table));
    }

    public static Map<TableId, List<LocalTable>> of(ClickHouse clickHouse, Set<TableId> tables) {
        Map<TableId, List<LocalTable>> found = new HashMap<>();
        tables.forEach(table -> found.put(table, List.of(new LocalTable(clickHouse, table))));
        Shards shards = clickHouse.shards().orElse(null);
        if (shards != null) {
            Definition.read(clickHouse, tables).forEach((name, table) -> table.distributed()
                    .ifPresent(sharded -> found.put(
                            name,
                            shards.all().stream()
                                    .map(shard -> new LocalTable(shard.server(), sharded.local()))
                                    .toList())));
        }
        return found;
    }

    /** The condition for its rows in {@code system.parts} and {@code system.mutations}. */
    public String condition() {
        return "database = " + literal(name.namespace()) + " AND table = " + literal(name.name());
    }
}
