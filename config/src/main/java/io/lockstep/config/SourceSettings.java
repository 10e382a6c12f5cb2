package io.lockstep.config;

import java.util.Map;

/**
 * How to reach the source.
 *
 * @param database PostgreSQL's database; empty for MySQL
 * @param options further keys for Debezium and the driver, under their own names: {@code database.ssl.mode},
 *     {@code database.sslmode}, {@code database.server.id}, {@code slot.name}, {@code publication.name} and the like
 */
public record SourceSettings(
        Kind kind, String host, int port, String user, Secret password, String database, Map<String, String> options) {
    public enum Kind {
        MYSQL,
        POSTGRES
    }

    /** Leaves the options out: they may hold a key store's password. */
    @Override
    public String toString() {
        return host + ":" + port;
    }
}
