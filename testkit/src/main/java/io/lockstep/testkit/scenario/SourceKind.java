package io.lockstep.testkit.scenario;

import io.lockstep.testkit.MariaDbServer;
import io.lockstep.testkit.SourceServer;
import java.util.Locale;

/** A server to replicate from. MariaDB has MySQL's flavor of SQL. */
public enum SourceKind {
    MYSQL,
    MARIADB,
    POSTGRES;

    public static SourceKind of(Flavor flavor) {
        return flavor.pick(MYSQL, POSTGRES);
    }

    public Flavor flavor() {
        return this == POSTGRES ? Flavor.POSTGRES : Flavor.MYSQL;
    }

    public SourceServer start(String... arguments) {
        return this == MARIADB ? MariaDbServer.start(arguments) : flavor().start(arguments);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
