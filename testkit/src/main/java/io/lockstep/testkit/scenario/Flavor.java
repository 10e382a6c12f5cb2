package io.lockstep.testkit.scenario;

import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.SourceServer;
import java.util.Locale;
import java.util.Map;

/** A kind of source. */
public enum Flavor {
    MYSQL,
    POSTGRES;

    public SourceServer start(String... arguments) {
        return this == MYSQL ? MySqlServer.start(arguments) : PostgresServer.start(arguments);
    }

    public <T> T pick(T forMySql, T forPostgres) {
        return this == MYSQL ? forMySql : forPostgres;
    }

    /** The settings, in Debezium's words, that choose this source's connector and the database {@code app}. */
    public Map<String, String> settings() {
        return pick(
                Map.of("connector.class", "io.debezium.connector.mysql.MySqlConnector", "database.include.list", "app"),
                Map.of(
                        "connector.class",
                        "io.debezium.connector.postgresql.PostgresConnector",
                        "database.dbname",
                        "app"));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
