package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.joining;

import io.lockstep.source.postgres.catalog.PostgresTable.Part;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks for what has outlived the DDL between two polls, where the catalog cannot tell maintenance from a change. An
 * answer of true is proof, and false is not.
 *
 * @param since every transaction below it had ended at the earlier poll; zero if that is unknown
 * @param now the later poll
 */
public record Survivors(PostgresConnections server, long since, XidSnapshot now) {
    private static final Logger LOG = LoggerFactory.getLogger(Survivors.class);

    /** Well within what {@code age} can measure. */
    private static final long MAX_AGE = 1L << 30;

    private static final String ROW =
            "SELECT FROM (SELECT tableoid, xmin AS written FROM %s LIMIT 10000) r WHERE tableoid = ANY (%s)";

    /** REINDEX CONCURRENTLY rewrites the constraint's own row, but not its dependencies on the columns. */
    private static final String KEY = """
            SELECT FROM pg_constraint k, LATERAL (SELECT xmin AS written FROM pg_depend
                WHERE classid = 'pg_constraint'::regclass AND objid = k.oid AND refobjid = k.conrelid) d
            WHERE k.conrelid = %d AND k.contype = 'p' AND NOT k.condeferrable AND k.conkey = '{%s}'""";

    /**
     * Whether the relation still has an older row in one of these leaves. VACUUM FULL and CLUSTER keep each row's xmin,
     * whereas ALTER TABLE writes every row anew, and TRUNCATE leaves none.
     */
    boolean includeRow(Part relation, List<Part> leaves) {
        String from = (relation.holdsRows() ? "ONLY " : "") + PgSql.name(relation.id());
        List<Long> oids =
                leaves.stream().filter(leaf -> !leaf.unlogged()).map(Part::oid).toList();
        return findsOlder(ROW.formatted(from, PgSql.oids(oids)));
    }

    /** Whether the table's key has been its primary key all along. */
    boolean includeKey(PostgresTable table) {
        return findsOlder(KEY.formatted(
                table.oid(), table.key().stream().map(String::valueOf).collect(joining(","))));
    }

    /** A frozen row may be of any age, also a negative one. No newer row is, since the snapshot is taken first. */
    private boolean findsOlder(String select) {
        if (since == 0 || now.next() - since > MAX_AGE) {
            return false;
        }
        String sql = server.begin("REPEATABLE READ") + "SET LOCAL statement_timeout = '2s'; " + select
                + " AND age(written) NOT BETWEEN 0 AND age('" + Integer.toUnsignedString((int) since)
                + "'::xid) LIMIT 1; COMMIT";
        return server.use(connection -> {
            try {
                return !PostgresConnections.rows(connection, sql).isEmpty();
            } catch (SQLException lockedOrGone) {
                PostgresConnections.rows(connection, "ROLLBACK");
                LOG.info("A rewritten table cannot be examined, so it is copied: {}", lockedOrGone.getMessage());
                return false;
            }
        });
    }
}
