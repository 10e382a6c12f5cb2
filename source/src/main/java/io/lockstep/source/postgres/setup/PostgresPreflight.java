package io.lockstep.source.postgres.setup;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.source.postgres.catalog.CatalogReader.CatalogSnapshot;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Identity;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.setup.MissingGrant.Right;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Checks the server's settings, the role's privileges and the tables before a stream opens. It changes nothing. */
public final class PostgresPreflight {
    private static final int OLDEST_STANDBY = 16;
    private static final int MAX_SHOWN = 20;

    /** Amazon's services grant replication through a role, not through the attribute. */
    private static final String SERVER = """
            SELECT current_user, current_setting('wal_level'), pg_is_in_recovery(),
                rolsuper OR rolreplication OR EXISTS (SELECT FROM pg_roles r
                    WHERE r.rolname IN ('rds_replication', 'rds_superuser') AND pg_has_role(r.oid, 'MEMBER')),
                has_database_privilege(current_database(), 'CREATE'), current_database(),
                current_setting('max_slot_wal_keep_size') = '-1', current_setting('hot_standby_feedback')::bool,
                (SELECT count(*) FROM pg_replication_slots WHERE slot_name <> %s) >= current_setting('max_replication_slots')::int,
                current_setting('max_wal_senders') = '0',
                (SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc WHERE proname = 'pg_logical_emit_message'
                    AND proargtypes[2] = 'text'::regtype AND NOT has_function_privilege(oid, 'EXECUTE'))
            FROM pg_roles WHERE rolname = current_user""";

    private static final String CLOSED_SCHEMAS = """
            SELECT DISTINCT typnamespace::regnamespace::text FROM pg_type
            WHERE oid = ANY (%s) AND NOT has_schema_privilege(typnamespace, 'USAGE') ORDER BY 1""";

    private final PostgresConnections server;
    private final ObjectNames names;
    private final TableFilter filter;
    private final List<Finding> findings = new ArrayList<>();
    private final List<MissingGrant> missing = new ArrayList<>();

    private PostgresPreflight(PostgresConnections server, ObjectNames names, TableFilter filter) {
        this.server = server;
        this.names = names;
        this.filter = filter;
    }

    /** Every finding, also those that would only set one table aside. */
    public static List<Finding> check(
            PostgresConnections server, ObjectNames names, TableFilter filter, CatalogSnapshot catalog) {
        return run(server, names, filter, catalog, findings -> {});
    }

    /** The same, but throws a refusal for errors that concern the whole pipeline. */
    public static List<Finding> require(
            PostgresConnections server, ObjectNames names, TableFilter filter, CatalogSnapshot catalog) {
        return run(server, names, filter, catalog, PostgresPreflight::refuseErrors);
    }

    private static List<Finding> run(
            PostgresConnections server,
            ObjectNames names,
            TableFilter filter,
            CatalogSnapshot catalog,
            Consumer<List<Finding>> ofServer) {
        PostgresPreflight preflight = new PostgresPreflight(server, names, filter);
        TextRow facts = server.row(SERVER.formatted(PgSql.text(names.slot())));
        preflight.checkServer(facts, catalog.publications());
        List<Finding> general = new ArrayList<>(preflight.findings);
        boolean barred = !preflight.missing.isEmpty();
        preflight.checkTables(catalog);
        preflight.checkKeyTypes(facts, catalog);
        Optional<Finding> grants = MissingGrant.asOne(preflight.missing);
        grants.filter(all -> barred).ifPresent(general::add);
        ofServer.accept(general);
        grants.ifPresent(preflight.findings::add);
        return preflight.findings;
    }

    /** Why this server cannot be read for as long as it is a standby. */
    public static Optional<Finding> unusableStandby(
            PostgresConnections server, ObjectNames names, Publications publications) {
        if (!server.instance().standby()) {
            return Optional.empty();
        }
        if (server.use(connection -> connection.getMetaData().getDatabaseMajorVersion()) < OLDEST_STANDBY) {
            return Optional.of(Finding.error(
                    server + " is a standby, and only PostgreSQL " + OLDEST_STANDBY + " or later decodes on one.",
                    "Point database.hostname at the primary."));
        }
        if (!publications.own()) {
            return Optional.empty();
        }
        return Optional.of(Finding.error(
                server + " is a standby, where Lockstep cannot keep publication " + names.publication() + ".",
                "Point database.hostname at the primary. To read from the standby, create a"
                        + " publication on the primary and name it in publication.name."));
    }

    /**
     * PostgreSQL counts any WAL reader as a synchronous standby if its name matches, and a reader cannot decline. A
     * commit would then be reported as safe although no standby has it.
     */
    public static Optional<Finding> synchronousStandby(PostgresConnections server, ObjectNames names) {
        String setting = server.row("SHOW synchronous_standby_names").text(0);
        boolean matches = Stream.of(setting.split("[(),]"))
                .map(name -> name.strip().replace("\"", ""))
                .anyMatch(name -> name.equals("*") || name.equalsIgnoreCase(names.application()));
        if (!matches || server.instance().standby()) {
            return Optional.empty();
        }
        return Optional.of(Finding.error(
                "With synchronous_standby_names = " + PgSql.text(setting) + ", " + server
                        + " would count Lockstep as the standby that makes a commit safe.",
                "ALTER SYSTEM SET synchronous_standby_names to the application names of the real"
                        + " standbys; SELECT pg_reload_conf();"));
    }

    private void checkServer(TextRow facts, Publications publications) {
        String role = facts.text(0);
        if (!facts.text(1).equals("logical")) {
            error(
                    "wal_level is " + facts.text(1) + ", not logical.",
                    "ALTER SYSTEM SET wal_level = logical; then restart PostgreSQL.");
        }
        unusableStandby(server, names, publications).ifPresent(findings::add);
        synchronousStandby(server, names).ifPresent(findings::add);
        if (!facts.flag(3)) {
            missing.add(new MissingGrant(role, Right.REPLICATE, "", "", ""));
        }
        if (!publications.complete() && !facts.flag(4)) {
            missing.add(new MissingGrant(role, Right.CREATE, "", PgSql.name(facts.text(5)), ""));
        }
        if (facts.flag(8)) {
            error("No replication slot is free.", "Raise max_replication_slots, or drop a slot that nobody reads.");
        }
        if (facts.flag(9)) {
            error("max_wal_senders is 0.", "ALTER SYSTEM SET max_wal_senders = 10; then restart PostgreSQL.");
        }
        if (!facts.text(10).isEmpty() && !facts.flag(2)) {
            missing.add(new MissingGrant(role, Right.EMIT, "", facts.text(10), ""));
        }
        if (facts.flag(2) && !facts.flag(7)) {
            warn(
                    "Without hot_standby_feedback, a vacuum on the primary can invalidate the slot, and every"
                            + " table is then copied again.",
                    "ALTER SYSTEM SET hot_standby_feedback = on; and set primary_slot_name.");
        }
        if (facts.flag(6)) {
            warn(
                    "While Lockstep is stopped, its slot keeps WAL without limit.",
                    "ALTER SYSTEM SET max_slot_wal_keep_size to what the disk can spare.");
        }
    }

    private void checkTables(CatalogSnapshot catalog) {
        boolean own = catalog.publications().own();
        Map<Long, List<Finding>> obstacles = MissingRowsCheck.find(server, filter, catalog);
        new TableObstacles(server, names, filter).toPublishing(catalog).values().forEach(missing::addAll);
        missing.addAll(TableObstacles.toReading(
                server,
                catalog.tables().values().stream()
                        .filter(table -> own || !table.unpublished())
                        .toList()));
        for (PostgresTable table : catalog.tables().values()) {
            String name = PgSql.name(table.id());
            if (!own && table.unpublished()) {
                warn(
                        "Table " + table.id() + " is not in publication " + names.publication()
                                + ", so it is not replicated.",
                        "ALTER PUBLICATION " + PgSql.name(names.publication()) + " ADD TABLE " + name
                                + "; or exclude it.");
                continue;
            }
            findings.addAll(obstacles.getOrDefault(table.oid(), List.of()));
            findings.addAll(backfillWarnings(table, filter));
        }
        if (own && !catalog.publications().complete() && !ReplicaIdentityGuard.mayInstall(server)) {
            warn(
                    "If a published table loses its key, its updates and deletes fail until Lockstep notices:"
                            + " within a second while it runs.",
                    "Replace a key in one transaction, or set REPLICA IDENTITY FULL first.");
        }
    }

    private void checkKeyTypes(TextRow facts, CatalogSnapshot catalog) {
        String role = PgSql.name(facts.text(0));
        List<Long> types = catalog.tables().values().stream()
                .flatMap(table -> table.keyColumns().stream())
                .flatMap(column -> Stream.of(column.typeOid(), column.type().base()))
                .distinct()
                .toList();
        for (TextRow schema : server.rows(CLOSED_SCHEMAS.formatted(PgSql.oids(types)))) {
            warn(
                    "Role " + role + " may not use schema " + schema.text(0)
                            + ", which has the type of a key, so reading rows by that key fails.",
                    "GRANT USAGE ON SCHEMA " + schema.text(0) + " TO " + role + ";");
        }
    }

    public static void refuseErrors(List<Finding> findings) {
        List<String> errors = findings.stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .map(Finding::toString)
                .distinct()
                .toList();
        if (!errors.isEmpty()) {
            throw new Problem.Refusal(errors.stream().limit(MAX_SHOWN).collect(joining("\n"))
                    + (errors.size() > MAX_SHOWN ? "\nThe check command shows all " + errors.size() + "." : ""));
        }
    }

    /** Warns of changes to this table that can only be replicated by a backfill. */
    public static List<Finding> backfillWarnings(PostgresTable table, TableFilter filter) {
        List<Finding> warnings = new ArrayList<>();
        String copied = ", so " + table.id() + " is copied again after ";
        boolean keyless = table.schema(filter).keyless();
        for (PostgresTable.Part leaf : table.leaves()) {
            String name = PgSql.name(leaf.id());
            if (leaf.unlogged()) {
                warnings.add(Finding.warning(
                        "Partition " + leaf.id() + " is unlogged or foreign" + copied
                                + "changes that the statistics show.",
                        "ALTER TABLE " + name + " SET LOGGED; or detach it."));
            } else if (leaf.identity() == Identity.NONE || (keyless && leaf.identity() != Identity.FULL)) {
                warnings.add(Finding.warning(
                        "Table " + leaf.id() + " has no usable replica identity" + copied + "updates and deletes.",
                        "Give it a primary key, or ALTER TABLE " + name + " REPLICA IDENTITY "
                                + (keyless ? "FULL;" : "DEFAULT;")));
            }
        }
        if (warnings.isEmpty() && !table.published().membersOnly() && table.partlyPublished()) {
            warnings.add(Finding.warning(
                    "The publication leaves out actions or partitions" + copied + "such changes.",
                    "Publish insert, update and delete for the whole table."));
        }
        return warnings;
    }

    private void error(String problem, String fix) {
        findings.add(Finding.error(problem, fix));
    }

    private void warn(String problem, String fix) {
        findings.add(Finding.warning(problem, fix));
    }
}
