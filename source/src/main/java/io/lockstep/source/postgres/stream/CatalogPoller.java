package io.lockstep.source.postgres.stream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.lockstep.model.Problem;
import io.lockstep.source.postgres.catalog.CatalogReader;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Coverage;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.read.PostgresVisibility;
import io.lockstep.source.postgres.setup.MissingRowsCheck;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import io.lockstep.source.postgres.setup.Publisher;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Looks at the catalog for one feed, from any thread, and keeps the publications in step with what it finds. */
final class CatalogPoller {
    /** The transactions that have written to these relations and are still open, prepared ones too. */
    private static final String WRITERS = """
            WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
            SELECT r.relation, x.transactionid FROM locks r JOIN locks x USING (virtualtransaction)
            WHERE r.relation = ANY (%s) AND r.mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock')
                AND r.database = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND x.locktype = 'transactionid' AND x.mode = 'ExclusiveLock'""";

    /** A crash or a reset sets the counters back, perhaps to what they were. */
    private static final String COUNTERS = """
            SELECT oid, pg_stat_get_tuples_inserted(oid), pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid),
                (SELECT concat(stats_reset, (SELECT stats_reset FROM pg_stat_bgwriter)) FROM pg_stat_database
                    WHERE datname = current_database())
            FROM unnest(%s) oid""";

    private final PostgresConnections server;
    private final CatalogReader reader;
    private final Publisher publisher;
    private final PostgresVisibility visibility;
    private final String publications;
    private final Map<Long, PostgresTable.Published> settled = new HashMap<>();
    private final Map<Long, Settling> settling = new HashMap<>();
    private Set<Long> astray = Set.of();
    private volatile CatalogPoll latest;

    /** What these transactions wrote before the table was published like this is not in the stream. */
    private record Settling(List<Long> writers) {}

    CatalogPoller(
            PostgresConnections server,
            CatalogReader reader,
            Publisher publisher,
            PostgresVisibility visibility,
            WalStart opening) {
        this.server = server;
        this.reader = reader;
        this.publisher = publisher;
        this.visibility = visibility;
        this.publications = opening.publications().identity();
        opening.tables()
                .forEach(known -> settled.put(known.table().oid(), known.table().published()));
        this.latest = new CatalogPoll(0, opening.xids(), Map.of(), Set.of(), Map.of());
    }

    long widen(int xid) {
        return latest.xids().widen(xid);
    }

    /** The catalog at some moment after this transaction, which the stream has shown. */
    CatalogPoll after(long xid) {
        CatalogPoll catalog = latest;
        if (catalog.sequence() > 0 && catalog.xids().sees(xid)) {
            return catalog;
        }
        visibility.await();
        return poll();
    }

    synchronized CatalogPoll poll() {
        CatalogReader.CatalogSnapshot reading = reader.read();
        if (!reading.publications().identity().equals(publications)) {
            throw new Problem.Outage("A publication that Lockstep reads on " + server + " has been dropped.", null);
        }
        if (reading.tables() != latest.tables() || !astray.isEmpty()) {
            PostgresPreflight.refuseErrors(MissingRowsCheck.find(server, reader.filter(), reading));
            if (!publisher
                    .misplaced(reading.publications(), reading.tables().values())
                    .isEmpty()) {
                publisher.sync(reading.publications(), reading.tables().values());
                reading = reader.read();
            }
            astray =
                    publisher.misplaced(reading.publications(), reading.tables().values());
        }
        visibility.onSnapshot(reading.xids());
        Set<Long> unsettled = new HashSet<>(astray);
        unsettled.addAll(settle(reading));
        latest = new CatalogPoll(
                latest.sequence() + 1,
                reading.xids(),
                reading.tables(),
                unsettled,
                writeCounters(server, reading.tables().values()));
        return latest;
    }

    private Set<Long> settle(CatalogReader.CatalogSnapshot reading) {
        settled.keySet().retainAll(reading.tables().keySet());
        settling.keySet().retainAll(reading.tables().keySet());
        Map<Long, Settling> byPart = new HashMap<>();
        for (PostgresTable table : reading.tables().values()) {
            if (!table.published().equals(settled.put(table.oid(), table.published()))) {
                // A standby does not know which tables the primary's open transactions have written to.
                Settling fresh = new Settling(new ArrayList<>(
                        server.instance().standby() ? reading.xids().running() : Set.of()));
                settling.put(table.oid(), fresh);
                table.parts().forEach(part -> byPart.put(part.oid(), fresh));
            }
        }
        if (!byPart.isEmpty()) {
            for (TextRow row : server.rows(WRITERS.formatted(PgSql.oids(byPart.keySet())))) {
                requireNonNull(byPart.get(row.number(0)))
                        .writers
                        .add(reading.xids().widen((int) row.number(1)));
            }
        }
        settling.values().removeIf(table -> table.writers.stream().allMatch(reading.xids()::sees));
        return settling.keySet();
    }

    /** See {@link CatalogPoll#writeCounters}. */
    static Map<Long, String> writeCounters(PostgresConnections server, Collection<PostgresTable> tables) {
        List<PostgresTable> blind = tables.stream()
                .filter(table -> table.published().coverage() == Coverage.INSERTS
                        || table.published().coverage() == Coverage.SOME)
                .toList();
        if (blind.isEmpty()) {
            return Map.of();
        }
        List<Long> oids = blind.stream()
                .flatMap(table -> table.parts().stream())
                .map(PostgresTable.Part::oid)
                .toList();
        Map<Long, TextRow> rows = server.rows(COUNTERS.formatted(PgSql.oids(oids))).stream()
                .collect(toMap(row -> row.number(0), row -> row));
        Map<Long, String> counters = new HashMap<>();
        for (PostgresTable table : blind) {
            boolean insertsToo = table.published().coverage() == Coverage.SOME;
            long unseen = table.parts().stream()
                    .map(part -> requireNonNull(rows.get(part.oid())))
                    .mapToLong(row -> row.number(2) + (insertsToo ? row.number(1) : 0))
                    .sum();
            counters.put(
                    table.oid(),
                    unseen + " since " + requireNonNull(rows.get(table.oid())).text(3));
        }
        return counters;
    }
}
