package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.toSet;

import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.List;
import java.util.Set;

/**
 * How a replica table is spread over shards.
 *
 * @param key the expression that chooses a row's shard
 * @param flaw why only a rebuild makes the table fit the cluster; empty if it fits
 * @param incomplete whether some of its rows are on no shard of the cluster
 * @param alike whether its local tables have the same columns, keys and TTL
 */
public record Sharding(String key, String flaw, boolean incomplete, boolean alike) {
    /** By the columns that tell rows apart and by no others, so that a row never leaves its shard. */
    public static Sharding by(List<ReplicaColumn> columns) {
        String hash =
                "sipHash64(" + quote(columns.stream().map(ReplicaColumn::name).toList()) + ")";
        boolean nullable = columns.stream().anyMatch(column -> column.parsed().nullable());
        return new Sharding(nullable ? "ifNull(" + hash + ", 0)" : hash, "", false, true);
    }

    /** The columns that the key hashes. None unless {@link #by} made it. */
    public Set<String> columns() {
        String hash = key.startsWith("ifNull(") ? SqlTokens.of(key).arguments().get(0) : key;
        return hash.startsWith("sipHash64(")
                ? SqlTokens.of(hash).arguments().stream().map(Sql::unquote).collect(toSet())
                : Set.of();
    }
}
