package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.client.ShardedTables;
import io.lockstep.writer.client.StatementRejected;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Mends what a crash, a new shard or a user has left undone around a pipeline's sharded tables. One server needs none. */
public record Upkeep(ClickHouse clickHouse, TableOwnership ownership, ShadowsAndTrash trash) {
    /** No table of the pipeline may be created meanwhile. */
    public void run(Consumer<String> warnings) {
        try {
            clickHouse.shards().ifPresent(shards -> run(new ShardedTables(shards), warnings));
        } catch (StatementRejected | Problem.Refusal failure) {
            warnings.accept("A Distributed table may be out of date on some shard. " + failure.getMessage());
        }
    }

    private void run(ShardedTables tables, Consumer<String> warnings) {
        Set<TableId> names = new HashSet<>();
        Map<TableId, List<ClickHouse>> locals = new HashMap<>();
        for (ClickHouse server : clickHouse.servers()) {
            for (TableId table : ownership.withLocalTables(server)) {
                if (DistributedTable.isLocal(table)) {
                    locals.computeIfAbsent(table, none -> new ArrayList<>()).add(server);
                } else {
                    names.add(table);
                }
            }
        }
        if (!names.isEmpty()) {
            tables.derive(names)
                    .forEach((name, local) -> warnings.accept(name + " has been given the columns of its local"
                            + " table. To change those, alter " + local + " on every shard."));
        }
        if (!locals.isEmpty()) {
            removeOrphans(tables, locals);
        }
    }

    /** A local table that has lost its name may hold rows that exist nowhere else, so it goes to the trash. */
    private void removeOrphans(ShardedTables tables, Map<TableId, List<ClickHouse>> orphans) {
        DistributedTable.all(clickHouse).forEach(table -> orphans.remove(table.local()));
        orphans.forEach((local, holders) -> {
            if (holders.stream().anyMatch(server -> server.hasRows("SELECT 1 FROM " + quote(local) + " LIMIT 1"))) {
                tables.name(trash.trashName(local, local), local);
            } else {
                tables.drop(local);
            }
        });
    }
}
