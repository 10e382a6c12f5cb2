package io.lockstep.config;

import io.lockstep.config.text.Secret;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to reach ClickHouse.
 *
 * @param options further options for the driver
 * @param stateDatabase holds Lockstep's state and shadow tables; the trash is this name with {@code _trash}
 * @param compress whether inserts are compressed, which helps on a network but not on loopback
 * @param cluster the servers that hold each table; null for a single one
 * @param shards null unless replica tables are spread over shards
 */
public record ClickHouseSettings(
        String host,
        int port,
        boolean tls,
        String user,
        Secret password,
        Map<String, String> options,
        String stateDatabase,
        boolean compress,
        @Nullable String cluster,
        @Nullable ShardSettings shards) {
    /** With no shards. */
    public ClickHouseSettings(
            String host,
            int port,
            boolean tls,
            String user,
            Secret password,
            Map<String, String> options,
            String stateDatabase,
            boolean compress,
            @Nullable String cluster) {
        this(host, port, tls, user, password, options, stateDatabase, compress, cluster, null);
    }

    /** The same login on another server, by itself. */
    public ClickHouseSettings at(String otherHost, int otherPort) {
        return new ClickHouseSettings(
                otherHost, otherPort, tls, user, password, options, stateDatabase, compress, null);
    }

    /** Leaves the options out: they may hold a key store's password. */
    @Override
    public String toString() {
        return host + ":" + port;
    }
}
