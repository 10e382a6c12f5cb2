package io.lockstep.source.postgres;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.TableFilter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the publications and the included tables under one snapshot, and again only when the catalog has changed. */
final class CatalogReader {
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

    private final Server server;
    private final Names names;
    private final TableFilter filter;
    private final Exclusions exclusions;
    private List<Cells> digest = List.of();
    private @Nullable Reading last;

    record Reading(Xids xids, Publications publications, Map<Long, Table> tables) {}

    CatalogReader(Server server, Names names, TableFilter filter, Map<String, String> notes) {
        this.exclusions = new Exclusions(filter, notes);
        this.server = server;
        this.names = names;
        this.filter = filter;
    }

    TableFilter filter() {
        return filter;
    }

    Exclusions exclusions() {
        return exclusions;
    }

    /**
     * On a standby, the transactions that a snapshot holds are known only as from before it, which must be after the
     * last DDL.
     */
    Reading read() {
        if (!server.facts().standby()) {
            return readOnce();
        }
        while (true) {
            Reading previous = last;
            Xids before = Xids.now(server);
            Reading now = readOnce();
            if (previous != null && previous.tables == now.tables) {
                return new Reading(before, now.publications, now.tables);
            }
        }
    }

    private Reading readOnce() {
        return server.use(connection -> {
            List<Cells> rows = Server.rows(
                    connection, server.begin("REPEATABLE READ") + Xids.query(server) + "; " + digestQuery(connection));
            Xids xids = Xids.parse(rows.remove(0).text(0));
            Reading reading = last != null && rows.equals(digest)
                    ? new Reading(xids, last.publications, last.tables)
                    : server.patiently(connection, waiting -> readAll(connection, xids));
            Server.rows(connection, "COMMIT");
            digest = rows;
            last = reading;
            return reading;
        });
    }

    /** DDL writes catalog rows under a new transaction id, whereas VACUUM and ANALYZE update them in place. */
    private static String digestQuery(Connection connection) throws SQLException {
        boolean from15 = connection.getMetaData().getDatabaseMajorVersion() >= 15;
        return Stream.concat(WATCHED.stream(), from15 ? Stream.of("pg_publication_namespace") : Stream.empty())
                .map(rows -> "SELECT sum(hashint8(xmin::text::bigint)) FROM " + rows)
                .collect(joining(" UNION ALL "));
    }

    private Reading readAll(Connection connection, Xids xids) throws SQLException {
        Publications publications = Publications.read(connection, names);
        Map<Long, Table> tables = new LinkedHashMap<>();
        for (Table table : TableCatalog.read(connection, filter, exclusions, publications)) {
            Table before = last == null ? null : last.tables.get(table.oid());
            tables.put(table.oid(), before != null && before.equals(table) ? before : table);
        }
        exclusions.endLook(tables.values());
        return new Reading(xids, publications, Collections.unmodifiableMap(tables));
    }
}
