package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.lockstep.source.postgres.connection.PostgresConnections;
import java.util.Set;
import java.util.stream.Stream;

/** The transactions that had ended at one moment, from {@code pg_current_snapshot()}. */
public record XidSnapshot(long next, Set<Long> running) {
    /**
     * A standby's snapshot lists no running transaction, so each one's status is looked up. The result may count more
     * transactions as ended than the snapshot does, but never fewer.
     */
    private static final String ON_STANDBY = """
            SELECT concat(low, ':', high, ':', (SELECT string_agg(xid::text, ',') FROM generate_series(low, high - 1) xid
                WHERE pg_xact_status(xid::text::xid8) = 'in progress'))
            FROM pg_current_snapshot() s,
                LATERAL (SELECT pg_snapshot_xmin(s)::text::bigint, pg_snapshot_xmax(s)::text::bigint) x (low, high)""";

    public static String query(PostgresConnections server) {
        return server.instance().standby() ? ON_STANDBY : "SELECT pg_current_snapshot()";
    }

    public static XidSnapshot now(PostgresConnections server) {
        return parse(server.row(query(server)).text(0));
    }

    public static XidSnapshot parse(String snapshot) {
        String[] parts = snapshot.split(":", -1);
        Stream<String> running = parts[2].isEmpty() ? Stream.empty() : Stream.of(parts[2].split(","));
        return new XidSnapshot(
                Long.parseLong(parts[1]), running.map(Long::valueOf).collect(toUnmodifiableSet()));
    }

    public boolean sees(long xid) {
        return xid < next && (running.isEmpty() || !running.contains(xid));
    }

    /** Every transaction below it has ended. */
    public long oldest() {
        return running.stream().reduce(next, Math::min);
    }

    /** The transactions that have ended in both snapshots. */
    public XidSnapshot and(XidSnapshot other) {
        Set<Long> either =
                Stream.concat(running.stream(), other.running.stream()).collect(toUnmodifiableSet());
        return new XidSnapshot(Math.min(next, other.next), either);
    }

    /** The log and the catalog hold only an id's low 32 bits. PostgreSQL keeps live ids within 2^31 of each other. */
    public long widen(int xid) {
        return next + (xid - (int) next);
    }
}
