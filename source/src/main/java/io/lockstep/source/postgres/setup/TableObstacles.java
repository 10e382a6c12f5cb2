package io.lockstep.source.postgres.setup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Finding;
import io.lockstep.model.TableId;
import io.lockstep.source.postgres.catalog.CatalogReader.CatalogSnapshot;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.setup.MissingGrant.Right;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds what keeps single tables from being followed or read. Such a table is set aside, and the others go on. */
public record TableObstacles(PostgresConnections server, ObjectNames names, TableFilter filter) {
    /** The last three are what a member of the owner gains. A superuser's attribute is not inherited. */
    private static final String RIGHTS = """
            SELECT c.oid, current_user, has_schema_privilege(relnamespace, 'USAGE') IS NOT FALSE,
                has_table_privilege(c.oid, 'SELECT') IS NOT FALSE, relrowsecurity AND row_security_active(c.oid),
                pg_has_role(relowner, 'USAGE'), rolname,
                has_schema_privilege(relowner, relnamespace, 'USAGE') AND (NOT rolsuper OR nspowner = relowner),
                has_table_privilege(relowner, c.oid, 'SELECT'), NOT relforcerowsecurity
            FROM pg_class c JOIN pg_roles r ON r.oid = relowner JOIN pg_namespace n ON n.oid = relnamespace
            WHERE c.oid = ANY (%s)""";

    /** By table OID, why the stream cannot have all of a table's changes, and the fix. */
    public Map<Long, String> causes(CatalogSnapshot catalog) {
        Map<Long, List<Finding>> findings = MissingRowsCheck.find(server, filter, catalog);
        toPublishing(catalog).forEach((table, grants) -> MissingGrant.asOne(grants)
                .ifPresent(finding -> add(findings, table, finding)));
        return findings.entrySet().stream().collect(toMap(Map.Entry::getKey, entry -> text(entry.getValue())));
    }

    /** Why the role cannot read the table, and the fix. */
    public static Optional<String> whyUnreadable(PostgresConnections server, PostgresTable table) {
        return MissingGrant.asOne(toReading(server, List.of(table))).map(Finding::toString);
    }

    /** An exclusion that cannot be obeyed is a mistake in the configuration, so a first start refuses it. */
    public void refuseExcludedPartitions(CatalogSnapshot catalog) {
        PostgresPreflight.refuseErrors(catalog.tables().values().stream()
                .filter(table -> catalog.publications().own() || !table.unpublished())
                .flatMap(table -> MissingRowsCheck.excludedPartitions(table, filter).stream())
                .toList());
    }

    /** By table OID. */
    Map<Long, List<MissingGrant>> toPublishing(CatalogSnapshot catalog) {
        Map<Long, List<MissingGrant>> missing = new HashMap<>();
        Map<Long, Publisher.PublicationEdit> additions = new Publisher(server, names).additions(catalog);
        for (TextRow rights : server.rows(RIGHTS.formatted(PgSql.oids(additions.keySet())))) {
            Publisher.PublicationEdit edit = requireNonNull(additions.get(rights.number(0)));
            if (!rights.flag(2)) {
                add(missing, edit.root(), closedSchema(rights, edit.table()));
            }
            if (!rights.flag(5)) {
                String owner = PgSql.name(rights.text(6));
                add(
                        missing,
                        edit.root(),
                        new MissingGrant(rights.text(1), Right.OWN, edit.table().toString(), owner, ""));
            }
        }
        return missing;
    }

    /** The stream needs none of these rights, so they matter once a table has to be read. */
    static List<MissingGrant> toReading(PostgresConnections server, Collection<PostgresTable> tables) {
        Map<Long, TableId> ids = tables.stream().collect(toMap(PostgresTable::oid, PostgresTable::id));
        List<MissingGrant> missing = new ArrayList<>();
        for (TextRow rights : server.rows(RIGHTS.formatted(PgSql.oids(ids.keySet())))) {
            TableId table = requireNonNull(ids.get(rights.number(0)));
            String role = rights.text(1);
            if (!rights.flag(2)) {
                missing.add(closedSchema(rights, table));
            }
            if (!rights.flag(3)) {
                missing.add(
                        new MissingGrant(role, Right.READ, table.toString(), PgSql.name(table), ownerIf(rights, 8)));
            }
            if (rights.flag(4)) {
                missing.add(new MissingGrant(role, Right.BYPASS, table.toString(), "", ownerIf(rights, 9)));
            }
        }
        return missing;
    }

    private static MissingGrant closedSchema(TextRow rights, TableId table) {
        return new MissingGrant(
                rights.text(1), Right.USE, table.namespace(), PgSql.name(table.namespace()), ownerIf(rights, 7));
    }

    private static String ownerIf(TextRow rights, int column) {
        return rights.flag(column) ? PgSql.name(rights.text(6)) : "";
    }

    private static <T> void add(Map<Long, List<T>> byTable, long table, T item) {
        byTable.computeIfAbsent(table, absent -> new ArrayList<>()).add(item);
    }

    private static String text(List<Finding> findings) {
        return findings.stream().map(Finding::toString).collect(joining(" "));
    }
}
