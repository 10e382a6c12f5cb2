package io.lockstep.source.postgres;

import io.lockstep.model.Finding;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * PostgreSQL counts any reader of its log as a synchronous standby if the name fits, and no reader can decline. A
 * commit would then be called safe that no standby has.
 */
final class SynchronousStandby {
    private SynchronousStandby() {}

    static Optional<Finding> find(Server server, Names names) {
        String setting = server.row("SHOW synchronous_standby_names").text(0);
        boolean fits = Stream.of(setting.split("[(),]"))
                .map(name -> name.strip().replace("\"", ""))
                .anyMatch(name -> name.equals("*") || name.equalsIgnoreCase(Slot.application(names)));
        return fits && !server.facts().standby()
                ? Optional.of(new Finding(
                        Finding.Severity.ERROR,
                        "With synchronous_standby_names = " + Sql.text(setting) + ", " + server
                                + " would count Lockstep as the standby that makes a commit safe.",
                        "ALTER SYSTEM SET synchronous_standby_names to the application names of the real"
                                + " standbys; SELECT pg_reload_conf();"))
                : Optional.empty();
    }
}
