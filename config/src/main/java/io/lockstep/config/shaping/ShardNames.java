package io.lockstep.config.shaping;

import io.lockstep.config.text.NameLimit;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;

/**
 * Where the shards of a merged table are kept. Each is an ordinary replica table of one pipeline, and the merged table
 * reads all whose names begin alike, so pipelines need not know of each other.
 */
public record ShardNames(TableId merged) {
    /** The column that tells which shard a row is of. */
    public static final String SOURCE_COLUMN = "_source";

    private static final int SHOWN = 40;

    public String database() {
        return merged.namespace() + "_shards";
    }

    /** Only of letters, digits and underscores. */
    public String prefix() {
        return plain(merged.name()) + "_" + Shaping.digest(merged.name()) + "_";
    }

    public boolean isShard(TableId replica) {
        return replica.namespace().equals(database()) && replica.name().startsWith(prefix());
    }

    /** The replica of a shard, whose {@link #source} is given. */
    public TableId replicaOf(String source) {
        return new TableId(database(), prefix() + plain(source) + "_" + Shaping.digest(source));
    }

    /** What {@link #SOURCE_COLUMN} holds for a shard. Servers may have tables of the same name, but pipelines differ. */
    public static String source(String pipeline, TableId shard) {
        return pipeline + "/" + shard;
    }

    private static String plain(String name) {
        return NameLimit.start(name.replaceAll("\\W", "_"), SHOWN);
    }
}
