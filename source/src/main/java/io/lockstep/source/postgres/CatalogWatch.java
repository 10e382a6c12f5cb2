package io.lockstep.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.lockstep.model.Problem;
import io.lockstep.source.postgres.Table.Coverage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Looks at the catalog for one feed, from any thread, and keeps the publications in step with what it finds. */
final class CatalogWatch {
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

    private final Server server;
    private final CatalogReader reader;
    private final Publisher publisher;
    private final Visibility visibility;
    private final String publications;
    private final Map<Long, Table.Published> settled = new HashMap<>();
    private final Map<Long, Settling> settling = new HashMap<>();
    private Set<Long> astray = Set.of();
    private volatile Catalog latest;

    /** What these transactions wrote before the table was published like this is not in the stream. */
    private record Settling(List<Long> writers) {}

    CatalogWatch(Server server, CatalogReader reader, Publisher publisher, Visibility visibility, Opening opening) {
        this.server = server;
        this.reader = reader;
        this.publisher = publisher;
        this.visibility = visibility;
        this.publications = opening.publications().identity();
        opening.tables()
                .forEach(known -> settled.put(known.table().oid(), known.table().published()));
        this.latest = new Catalog(0, opening.xids(), Map.of(), Set.of(), Map.of());
    }

    long widen(int xid) {
        return latest.xids().widen(xid);
    }

    /** The catalog at some moment after this transaction, which the stream has shown. */
    Catalog after(long xid) {
        Catalog catalog = latest;
        if (catalog.sequence() > 0 && catalog.xids().sees(xid)) {
            return catalog;
        }
        visibility.await();
        return look();
    }

    synchronized Catalog look() {
        CatalogReader.Reading reading = reader.read();
        if (!reading.publications().identity().equals(publications)) {
            throw new Problem.Outage("A publication that Lockstep reads on " + server + " has been dropped.", null);
        }
        if (reading.tables() != latest.tables() || !astray.isEmpty()) {
            Preflight.refuseErrors(HiddenRows.find(server, reader.filter(), reading));
            if (!publisher
                    .astray(reading.publications(), reading.tables().values())
                    .isEmpty()) {
                publisher.arrange(reading.publications(), reading.tables().values());
                reading = reader.read();
            }
            astray = publisher.astray(reading.publications(), reading.tables().values());
        }
        visibility.saw(reading.xids());
        Set<Long> unsettled = new HashSet<>(astray);
        unsettled.addAll(settle(reading));
        latest = new Catalog(
                latest.sequence() + 1,
                reading.xids(),
                reading.tables(),
                unsettled,
                counters(server, reading.tables().values()));
        return latest;
    }

    private Set<Long> settle(CatalogReader.Reading reading) {
        settled.keySet().retainAll(reading.tables().keySet());
        settling.keySet().retainAll(reading.tables().keySet());
        Map<Long, Settling> byPart = new HashMap<>();
        for (Table table : reading.tables().values()) {
            if (!table.published().equals(settled.put(table.oid(), table.published()))) {
                // A standby does not know which tables the primary's open transactions have written to.
                Settling fresh = new Settling(new ArrayList<>(
                        server.facts().standby() ? reading.xids().running() : Set.of()));
                settling.put(table.oid(), fresh);
                table.parts().forEach(part -> byPart.put(part.oid(), fresh));
            }
        }
        if (!byPart.isEmpty()) {
            for (Cells row : server.rows(WRITERS.formatted(Sql.oids(byPart.keySet())))) {
                requireNonNull(byPart.get(row.number(0)))
                        .writers
                        .add(reading.xids().widen((int) row.number(1)));
            }
        }
        settling.values().removeIf(table -> table.writers.stream().allMatch(reading.xids()::sees));
        return settling.keySet();
    }

    /** See {@link Catalog#counters}. */
    static Map<Long, String> counters(Server server, Collection<Table> tables) {
        List<Table> blind = tables.stream()
                .filter(table -> table.published().coverage() == Coverage.INSERTS
                        || table.published().coverage() == Coverage.SOME)
                .toList();
        if (blind.isEmpty()) {
            return Map.of();
        }
        List<Long> oids = blind.stream()
                .flatMap(table -> table.parts().stream())
                .map(Table.Part::oid)
                .toList();
        Map<Long, Cells> rows = server.rows(COUNTERS.formatted(Sql.oids(oids))).stream()
                .collect(toMap(row -> row.number(0), row -> row));
        Map<Long, String> counters = new HashMap<>();
        for (Table table : blind) {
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
