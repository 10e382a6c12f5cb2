package io.lockstep.source.postgres.setup;

import io.lockstep.model.Finding;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.wal.ReplicationSlot;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * PostgreSQL counts any reader of its log as a synchronous standby if the name fits, and no reader can decline. A
 * commit would then be called safe that no standby has.
 */
public final class SynchronousStandbyCheck {
    private SynchronousStandbyCheck() {}

    public static Optional<Finding> find(PostgresConnections server, ObjectNames names) {
        String setting = server.row("SHOW synchronous_standby_names").text(0);
        boolean fits = Stream.of(setting.split("[(),]"))
                .map(name -> name.strip().replace("\"", ""))
                .anyMatch(name -> name.equals("*") || name.equalsIgnoreCase(ReplicationSlot.application(names)));
        return fits && !server.instance().standby()
                ? Optional.of(new Finding(
                        Finding.Severity.ERROR,
                        "With synchronous_standby_names = " + PgSql.text(setting) + ", " + server
                                + " would count Lockstep as the standby that makes a commit safe.",
                        "ALTER SYSTEM SET synchronous_standby_names to the application names of the real"
                                + " standbys; SELECT pg_reload_conf();"))
                : Optional.empty();
    }
}
