package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.groupingBy;

import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.LocalTable;
import io.lockstep.writer.sql.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Finds which inserts a table holds. ClickHouse numbers them, each shard by itself, and a part's name gives its first and
 * its last.
 */
public record InsertBlocks(ClickHouse clickHouse) {
    private static final int MAX_NAMED = 200;
    private static final String FIRST = "toInt64(splitByChar('_', _part)[2])";
    private static final String LAST = "toInt64(splitByChar('_', _part)[3])";

    /** {@code first} has a number for each shard. {@code rows} counts every version and tombstone in the blocks. */
    public record BlockRange(List<Long> first, Block last, long rows) {
        private static final BlockRange EMPTY = new BlockRange(List.of(0L), Block.NONE, 0);

        public boolean holds(Block block) {
            return IntStream.range(0, first.size()).allMatch(shard -> {
                long number = block.on(shard).number();
                return isNone(block, shard)
                        || (first.get(shard) <= number
                                && number <= last.on(shard).number());
            });
        }
    }

    /** The range of each of these tables that has rows or is sharded. */
    public Map<TableId, BlockRange> of(Set<TableId> tables) {
        Map<TableId, List<LocalTable>> locals = LocalTable.of(clickHouse, tables);
        Map<LocalTable, BlockRange> found = new HashMap<>();
        locals.values().stream()
                .flatMap(List::stream)
                .collect(groupingBy(LocalTable::server))
                .forEach((server, own) ->
                        read(server, own.stream().map(LocalTable::name).toList(), found));
        Map<TableId, BlockRange> ranges = new HashMap<>();
        locals.forEach((table, shards) -> {
            boolean sharded = !shards.get(0).name().equals(table);
            if (sharded || found.containsKey(shards.get(0))) {
                List<BlockRange> each = shards.stream()
                        .map(local -> found.getOrDefault(local, BlockRange.EMPTY))
                        .toList();
                Block head = each.get(0).last();
                List<Block> others = sharded && each.size() == 1
                        ? List.of(Block.NONE)
                        : each.stream().skip(1).map(BlockRange::last).toList();
                List<Long> first =
                        each.stream().map(range -> range.first().get(0)).toList();
                long rows = each.stream().mapToLong(BlockRange::rows).sum();
                ranges.put(table, new BlockRange(first, new Block(head.number(), head.expires(), others), rows));
            }
        });
        return ranges;
    }

    /** For a block that {@link #of} lacks: whether it is gone, and no TTL or delete of the last minute can be why. */
    public boolean lost(ReplicaTable table, Block block) {
        List<LocalTable> locals = LocalTable.of(clickHouse, table.name());
        return IntStream.range(0, locals.size())
                .anyMatch(shard -> !isNone(block, shard) && lost(table, locals.get(shard), block.on(shard)));
    }

    /** The highest version in the parts that hold a later block than this one, or in all if they are hidden. */
    public long highestVersionAfter(ReplicaTable table, Block block) {
        List<LocalTable> locals = LocalTable.of(clickHouse, table.name());
        long highest = 0;
        for (int shard = 0; shard < locals.size(); shard++) {
            LocalTable local = locals.get(shard);
            String all = ReplicaCatalog.highestVersionQuery(table.named(local.name()), RowMetadata.HIGHEST_ADOPTABLE);
            highest = Math.max(highest, Long.parseLong(local.server().value(all + after(table, block.on(shard)))));
        }
        return highest;
    }

    /**
     * Whether some shard has later blocks than this one, and yet no version above that in them. Such rows had been
     * removed before, as by a TRUNCATE, and are back from a backup.
     */
    public boolean resurrected(ReplicaTable table, Block block, long version) {
        List<LocalTable> locals = LocalTable.of(clickHouse, table.name());
        String old = "SELECT count() > 0 AND max("
                + RowMetadata.plainVersion(quote(table.engine().version())) + ") <= " + version + " FROM ";
        return IntStream.range(0, locals.size()).anyMatch(shard -> {
            LocalTable local = locals.get(shard);
            return (!hidesParts(table) || isNone(block, shard))
                    && local.server()
                            .value(old + quote(local.name()) + after(table, block.on(shard)))
                            .equals("1");
        });
    }

    /** A query that gives 1 once this table, which is about to get that name, has had a further insert. */
    public String insertedSinceNow(TableId table, TableId name) {
        Block last = of(Set.of(table)).getOrDefault(table, BlockRange.EMPTY).last();
        List<LocalTable> locals = LocalTable.of(clickHouse, table);
        String start = "SELECT count() > 0 FROM ";
        String later = " AND active AND max_block_number > ";
        if (locals.get(0).name().equals(table)) {
            return start + "system.parts WHERE " + new LocalTable(clickHouse, name).condition() + later + last.number();
        }
        List<Long> numbers = IntStream.range(0, locals.size())
                .mapToObj(shard -> last.on(shard).number())
                .toList();
        return start + "cluster(" + literal(clickHouse.shards().orElseThrow().cluster()) + ", system.parts) WHERE "
                + locals.get(0).condition() + later + numbers + "[_shard_num]";
    }

    private static String after(ReplicaTable table, Block block) {
        return hidesParts(table) ? "" : " WHERE " + LAST + " > " + block.number();
    }

    private static void read(ClickHouse server, List<TableId> tables, Map<LocalTable, BlockRange> ranges) {
        String sql = "SELECT database, table, min(min_block_number), max(max_block_number),"
                + " toUInt32(argMax(delete_ttl_info_max, max_block_number)), sum(rows) FROM system.parts"
                + " WHERE active AND rows > 0 AND " + Sql.amongTables(tables, "table", MAX_NAMED);
        for (List<String> row : server.rows(sql + " GROUP BY database, table")) {
            Block last = new Block(Long.parseLong(row.get(3)), Long.parseLong(row.get(4)));
            ranges.put(
                    new LocalTable(server, new TableId(row.get(0), row.get(1))),
                    new BlockRange(List.of(Long.valueOf(row.get(2))), last, Long.parseLong(row.get(5))));
        }
    }

    private static boolean lost(ReplicaTable table, LocalTable local, Block block) {
        String expired = table.engine().ttl().isEmpty() ? "0" : "toUInt32(now()) >= " + block.expires();
        String removable = "SELECT " + expired + " OR count() > 0 FROM system.mutations WHERE " + local.condition()
                + " AND match(command, 'DELETE|TTL|_row_exists') AND (NOT is_done OR create_time > now() - 60)"
                + " AND arrayMax(block_numbers.number) > " + block.number();
        // Unlike system.parts, a read of the table is never behind on a replica.
        String held = "SELECT count() > 0 AND " + block.number() + " BETWEEN min(" + FIRST + ") AND max(" + LAST
                + ") FROM (SELECT DISTINCT _part FROM " + quote(local.name()) + ")";
        return local.server().value(removable).equals("0")
                && (hidesParts(table) || local.server().value(held).equals("0"));
    }

    /** Only a replicated table has a block 0, and that has no shards. */
    private static boolean isNone(Block block, int shard) {
        return !block.others().isEmpty() && block.on(shard).number() == 0;
    }

    /** A column of this name hides the virtual one, so only {@code system.parts} tells of the table's parts. */
    private static boolean hidesParts(ReplicaTable table) {
        return table.column("_part").isPresent();
    }
}
