package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.writer.type.ReplicaColumn;
import java.util.List;

/**
 * How a replica table is spread over shards.
 *
 * @param key the expression that chooses a row's shard
 * @param flaw why only a rebuild makes the table fit the cluster; empty if it fits
 * @param incomplete whether some of its rows are on no shard of the cluster
 */
public record Sharding(String key, String flaw, boolean incomplete) {
    /** By the columns that tell rows apart and by no others, so that a row never leaves its shard. */
    public static Sharding by(List<ReplicaColumn> columns) {
        String hash =
                "sipHash64(" + quote(columns.stream().map(ReplicaColumn::name).toList()) + ")";
        boolean nullable = columns.stream().anyMatch(column -> column.parsed().nullable());
        return new Sharding(nullable ? "ifNull(" + hash + ", 0)" : hash, "", false);
    }
}
