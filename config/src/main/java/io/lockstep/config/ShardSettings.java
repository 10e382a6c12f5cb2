package io.lockstep.config;

import java.util.Map;

/**
 * The shards over which replica tables are spread.
 *
 * @param cluster its name in ClickHouse's {@code system.clusters}
 * @param addresses where Lockstep reaches a shard, by the {@code host} or {@code host:port} that the cluster has for it
 */
public record ShardSettings(String cluster, Map<String, SourceSettings.Address> addresses) {}
