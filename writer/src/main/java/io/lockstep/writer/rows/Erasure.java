package io.lockstep.writer.rows;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.client.LocalTable;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Removes deleted rows from a table's files. ClickHouse never does by itself: it may leave old versions unmerged for
 * good, and keeps a tombstone for ever.
 *
 * @param tombstones the SQL condition for the tombstones that may go
 */
public record Erasure(ClickHouse clickHouse, ReplicaTable table, String tombstones) {
    /** For a table to which no row at or below version {@code upTo} will be written again. */
    public static Erasure of(ClickHouse clickHouse, TargetTable target, long upTo) {
        String old = RowMetadata.plainVersion(target.quotedVersion()) + " <= " + upTo;
        return new Erasure(clickHouse, target.table(), target.isDeleted(true) + " AND " + old);
    }

    /** For a table that nothing writes to any more. */
    public static Erasure ofUnused(ClickHouse clickHouse, ReplicaTable table) {
        if (table.sharding() != null && DistributedTable.isShared(clickHouse, table.uuid())) {
            return new Erasure(clickHouse, table, "0");
        }
        String deleted = table.engine().deleted();
        String signed = table.column("_sign").isPresent() ? "`_sign` = -1" : "0";
        return new Erasure(clickHouse, table, deleted.isEmpty() ? signed : quote(deleted) + " = 1");
    }

    /** Merges away every old version, which may take long. Gives the partitions whose tombstones now hide nothing. */
    public List<String> merge() {
        return LocalTable.of(clickHouse, table.name()).stream()
                .flatMap(local -> merge(local.server(), local.name()).stream())
                .distinct()
                .toList();
    }

    private List<String> merge(ClickHouse server, TableId name) {
        String id = hidesPartitions() ? "materialize('')" : "_partition_id";
        String byPartition = "SELECT " + id + ", count(), countIf(" + tombstones + ") FROM " + quote(name);
        String visible = " FINAL GROUP BY " + id + " SETTINGS do_not_merge_across_partitions_select_final = 1";
        Map<String, Long> current = new HashMap<>();
        server.rows(byPartition + visible).forEach(row -> current.put(row.get(0), Long.valueOf(row.get(1))));
        List<String> merged = new ArrayList<>();
        for (List<String> row : server.rows(byPartition + " GROUP BY " + id)) {
            boolean hasTombstones = !row.get(2).equals("0");
            if (hasTombstones || Long.parseLong(row.get(1)) > current.getOrDefault(row.get(0), 0L)) {
                server.execute("OPTIMIZE TABLE " + quote(name) + partition(" ", row.get(0))
                        + " FINAL SETTINGS optimize_throw_if_noop = 1, optimize_skip_merged_partitions = 0");
            }
            if (hasTombstones) {
                merged.add(row.get(0));
            }
        }
        return merged;
    }

    /** Begins to remove the tombstones of what {@link #merge} gave. The name must still be that of the same table. */
    public void dropTombstones(List<String> partitions) {
        String deletes = partitions.stream()
                .map(id -> "DELETE" + partition(" IN ", id) + " WHERE " + tombstones)
                .collect(joining(", "));
        clickHouse.execute("ALTER TABLE " + quote(table.name()) + " " + deletes + " SETTINGS mutations_sync = 0");
    }

    /** A column of this name hides the virtual one, also from ClickHouse's own mutations. The table is then one whole. */
    private boolean hidesPartitions() {
        return table.column("_partition_id").isPresent();
    }

    private String partition(String prefix, String id) {
        return hidesPartitions() ? "" : prefix + "PARTITION ID " + literal(id);
    }
}
