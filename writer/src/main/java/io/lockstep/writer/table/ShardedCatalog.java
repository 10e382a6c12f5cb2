package io.lockstep.writer.table;

import static java.util.stream.Collectors.toSet;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.client.Shards;
import io.lockstep.writer.client.Slots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Describes a sharded table by its local tables, and says where those do not fit the cluster or each other. */
record ShardedCatalog(Shards shards) {
    private static final String COLUMNS = SystemTablesParser.COLUMNS + ", arrayStringConcat(dependencies_table, ', ')";
    private static final int VIEWS = 8;

    /** A table that has no local table left is missing. */
    Map<TableId, Supplier<ReplicaTable>> find(Map<TableId, DistributedTable> tables) {
        Set<TableId> names = new HashSet<>(tables.keySet());
        tables.values().forEach(table -> names.add(table.local()));
        Map<Shards.Shard, Map<TableId, List<String>>> rows = new LinkedHashMap<>();
        shards.all().forEach(shard -> rows.put(shard, ReplicaCatalog.rows(shard.server(), COLUMNS, names)));
        Map<TableId, Supplier<ReplicaTable>> found = new HashMap<>();
        tables.forEach((name, table) -> {
            if (rows.values().stream().anyMatch(own -> own.containsKey(table.local()))) {
                found.put(name, () -> describe(name, table, rows));
            }
        });
        return found;
    }

    private ReplicaTable describe(
            TableId name, DistributedTable table, Map<Shards.Shard, Map<TableId, List<String>>> rows) {
        List<ReplicaTable> locals = new ArrayList<>();
        Set<Slots> held = new HashSet<>();
        List<String> flaws = new ArrayList<>();
        rows.forEach((shard, own) -> {
            List<String> row = own.get(table.local());
            requireUsable(name, table, shard, own.get(name), row);
            Optional<ReplicaTable> local = Optional.ofNullable(row).map(it -> SystemTablesParser.table(name, it));
            local.ifPresent(locals::add);
            Optional<Slots> slots = local.stream()
                    .flatMap(it -> it.extras().stream())
                    .flatMap(extra -> Slots.of(extra).stream())
                    .findFirst();
            slots.ifPresent(held::add);
            if (!slots.equals(Optional.of(shard.slots()))) {
                flaws.add("the shards have changed, and " + shard.name() + " does not have its share of the rows");
            } else if (!essence(local.orElseThrow()).equals(essence(locals.get(0)))) {
                flaws.add("its local table " + table.local() + " is defined otherwise on " + shard.name());
            }
        });
        long covered =
                held.stream().mapToLong(slots -> slots.until() - slots.from()).sum();
        boolean incomplete = held.stream().anyMatch(slots -> slots.total() > covered);
        boolean alike = locals.stream().map(ShardedCatalog::essence).distinct().count() == 1;
        ReplicaTable first = locals.get(0);
        return new ReplicaTable(
                name,
                table.local().name(),
                first.columns(),
                first.extras().stream()
                        .filter(extra -> Slots.of(extra).isEmpty())
                        .toList(),
                first.engine(),
                first.comment(),
                new Sharding(table.key(), flaws.isEmpty() ? "" : flaws.get(0), incomplete, alike));
    }

    private void requireUsable(
            TableId name,
            DistributedTable table,
            Shards.Shard shard,
            @Nullable List<String> namesake,
            @Nullable List<String> local) {
        if (namesake != null
                && DistributedTable.parse(namesake.get(SystemTablesParser.ENGINE))
                        .isEmpty()) {
            throw new Problem.Halt("ClickHouse's " + shard.name() + " has another table named " + name
                    + ", where the Distributed table must go. Rename it.");
        }
        if (namesake != null
                && !namesake.get(VIEWS).isEmpty()
                && !shard.server().equals(shards.initiator())) {
            // One that was created on every server gets all rows on the initiator.
            List<TableId> starved = new ArrayList<>(new ReplicaCatalog(shard.server()).viewsOfInserts(name));
            starved.removeAll(new ReplicaCatalog(shards.initiator()).viewsOfInserts(name));
            if (!starved.isEmpty()) {
                throw new Problem.Halt("The materialized view " + starved.get(0) + " on " + shard.name()
                        + " gets no rows, since nothing is inserted into " + name + " there. Create it on the server"
                        + " that Lockstep connects to.");
            }
        }
        if (local != null && !local.get(VIEWS).isEmpty()) {
            throw new Problem.Halt("The materialized view " + local.get(VIEWS) + " on " + shard.name()
                    + " reads the local table " + table.local() + ", and would get no more rows after a rebuild. Have"
                    + " it read " + name + " instead, on the server that Lockstep connects to.");
        }
    }

    /** What must be the same on all shards. Indexes, codecs and settings may differ. */
    private static List<Object> essence(ReplicaTable local) {
        ReplicaTable.Engine engine = local.engine();
        Set<List<String>> columns = local.columns().stream()
                .map(column -> List.of(column.name(), column.type(), column.kind(), column.expression()))
                .collect(toSet());
        return List.of(columns, engine.orderBy(), engine.partitionBy(), engine.ttl());
    }
}
