package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the publications and the included tables in one snapshot. It rereads them only when a digest has changed. */
public final class CatalogReader {
    private static final String NOT_TEMPORARY = " NOT IN (SELECT oid FROM pg_class WHERE relpersistence = 't')";
    private static final List<String> WATCHED = List.of(
            "pg_class WHERE relpersistence <> 't'",
            "pg_attribute WHERE attnum > 0 AND attrelid >= 16384 AND attrelid" + NOT_TEMPORARY,
            "pg_index WHERE indrelid" + NOT_TEMPORARY,
            "pg_constraint WHERE NOT convalidated",
            "pg_namespace",
            "pg_inherits",
            "pg_enum",
            "pg_publication",
            "pg_publication_rel");

    private final PostgresConnections server;
    private final ObjectNames names;
    private final TableFilter filter;
    private final PostgresExclusions exclusions;
    private List<TextRow> digest = List.of();
    private @Nullable CatalogSnapshot last;

    /** The catalog at one moment. {@code tables} is by OID, and the same instance while the catalog is unchanged. */
    public record CatalogSnapshot(XidSnapshot xids, Publications publications, Map<Long, PostgresTable> tables) {}

    public CatalogReader(PostgresConnections server, ObjectNames names, TableFilter filter, Map<String, String> state) {
        this.exclusions = new PostgresExclusions(filter, state);
        this.server = server;
        this.names = names;
        this.filter = filter;
    }

    public TableFilter filter() {
        return filter;
    }

    public PostgresExclusions exclusions() {
        return exclusions;
    }

    /**
     * A standby cannot say exactly which transactions a snapshot sees, so they are read just before it. That is right
     * only if no DDL came in between, hence the loop.
     */
    public CatalogSnapshot read() {
        if (!server.instance().standby()) {
            return readOnce();
        }
        while (true) {
            CatalogSnapshot previous = last;
            XidSnapshot before = XidSnapshot.now(server);
            CatalogSnapshot now = readOnce();
            if (previous != null && previous.tables == now.tables) {
                return new CatalogSnapshot(before, now.publications, now.tables);
            }
        }
    }

    private CatalogSnapshot readOnce() {
        return server.use(connection -> {
            List<TextRow> rows = PostgresConnections.rows(
                    connection,
                    server.begin("REPEATABLE READ") + XidSnapshot.query(server) + "; " + digestQuery(connection));
            XidSnapshot xids = XidSnapshot.parse(rows.remove(0).text(0));
            CatalogSnapshot snapshot = last != null && rows.equals(digest)
                    ? new CatalogSnapshot(xids, last.publications, last.tables)
                    : server.watched(connection, waiting -> readAll(connection, xids));
            PostgresConnections.rows(connection, "COMMIT");
            digest = rows;
            last = snapshot;
            return snapshot;
        });
    }

    /** DDL writes catalog rows under a new transaction id, whereas VACUUM and ANALYZE update them in place. */
    private static String digestQuery(Connection connection) throws SQLException {
        boolean from15 = connection.getMetaData().getDatabaseMajorVersion() >= 15;
        return Stream.concat(WATCHED.stream(), from15 ? Stream.of("pg_publication_namespace") : Stream.empty())
                .map(rows -> "SELECT sum(hashint8(xmin::text::bigint)) FROM " + rows)
                .collect(joining(" UNION ALL "));
    }

    private CatalogSnapshot readAll(Connection connection, XidSnapshot xids) throws SQLException {
        Publications publications = Publications.read(connection, names);
        Map<Long, PostgresTable> tables = new LinkedHashMap<>();
        for (PostgresTable table : TableCatalog.read(connection, filter, exclusions, publications)) {
            PostgresTable before = last == null ? null : last.tables.get(table.oid());
            tables.put(table.oid(), before != null && before.equals(table) ? before : table);
        }
        return new CatalogSnapshot(xids, publications, Collections.unmodifiableMap(tables));
    }
}
