package io.lockstep.source.postgres.stream;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Change;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.postgres.catalog.PostgresState;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.Survivors;
import io.lockstep.source.postgres.catalog.TableDiff;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.read.ReadableTables;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.WalMessage;
import io.lockstep.source.postgres.wal.WalRowDecoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tables as the change stream has delivered them. It turns each poll of the catalog into schema changes, and
 * collects the edits to the source state that go with them.
 */
final class TrackedTables {
    private static final Logger LOG = LoggerFactory.getLogger(TrackedTables.class);
    private static final Duration BACKFILL_INTERVAL = Duration.ofSeconds(5);
    private static final Duration CUT_INTERVAL = Duration.ofMinutes(1);

    private final PostgresConnections server;
    private final TableFilter filter;
    private final RowLimit limit;
    private final ReadableTables readable;
    private final Map<Long, TrackedTable> tables = new LinkedHashMap<>();
    private final Map<Long, Long> roots = new HashMap<>();
    private final Set<Long> edited = new HashSet<>();
    private final Map<Long, Long> lastBackfillNanos = new HashMap<>();
    private Map<Long, String> failures;
    private Map<Long, String> reported = Map.of();
    private @Nullable CatalogPoll lastPoll;
    private @Nullable Long lastCutNanos;
    /** The definitions show the DDL of every transaction below this one. */
    private long followed;

    /** Where a relation's rows go. It has no decoder if they are not replicated. */
    record RelationRoute(@Nullable WalRowDecoder decoder, TrackedTable.@Nullable Cut cut) {}

    TrackedTables(
            PostgresConnections server,
            TableFilter filter,
            RowLimit limit,
            ReadableTables readable,
            WalStartup.WalStart start) {
        this.server = server;
        this.filter = filter;
        this.limit = limit;
        this.readable = readable;
        this.failures = start.failures();
        start.tables().forEach(each -> tables.put(each.table().oid(), each));
        followed = start.tables().stream()
                .mapToLong(each -> each.cut() == null ? 0 : each.cut().before().oldest())
                .max()
                .orElse(0);
        index(start.position().lsn());
    }

    RelationRoute route(WalMessage.RelationMessage relation) {
        TrackedTable root = root(relation.oid());
        return root == null || root.table().unpublished()
                ? new RelationRoute(null, null)
                : new RelationRoute(new WalRowDecoder(root.table(), relation, filter, limit), root.cut());
    }

    /** What a TRUNCATE of these relations in transaction {@code xid} does to the tracked tables. */
    List<SchemaChange> truncate(List<Long> relations, long xid) {
        Set<Long> truncated = Set.copyOf(relations);
        Set<Long> done = new HashSet<>();
        List<SchemaChange> changes = new ArrayList<>();
        for (long relation : relations) {
            TrackedTable root = root(relation);
            if (root != null
                    && done.add(root.table().oid())
                    && (root.cut() == null || !root.cut().backfillCovers(xid))) {
                changes.addAll(TableDiff.truncate(root.table(), truncated, filter));
            }
        }
        return changes;
    }

    /** The table that holds this relation's rows. */
    @Nullable
    TrackedTable root(long relation) {
        Long oid = roots.get(relation);
        return oid == null ? null : tables.get(oid);
    }

    private List<PostgresTable> all() {
        return tables.values().stream().map(TrackedTable::table).toList();
    }

    /** Whether the definitions are as this transaction left them, or later. */
    boolean areKnownAfter(long xid) {
        return lastPoll != null && lastPoll.xids().sees(xid);
    }

    /** Adopts a poll after the commit that ends at {@code lsn}. Empty if the catalog is as before. */
    Optional<List<SchemaChange>> follow(CatalogPoll catalog, Lsn lsn) {
        CatalogPoll previous = lastPoll;
        if (previous != null && previous.sequence() >= catalog.sequence()) {
            return Optional.empty();
        }
        lastPoll = catalog;
        Survivors survivors = new Survivors(server, followed, catalog.xids());
        followed = catalog.xids().oldest();
        if (previous != null
                && previous.tables() == catalog.tables()
                && previous.unsettled().equals(catalog.unsettled())
                && previous.failures().equals(catalog.failures())) {
            return Optional.empty();
        }
        failures = catalog.failures();
        List<SchemaChange> changes = new ArrayList<>();
        for (PostgresTable gone : all()) {
            if (wanted(catalog, gone.oid()).isEmpty()) {
                changes.add(new SchemaChange.Drop(gone.id()));
                tables.remove(gone.oid());
                lastBackfillNanos.remove(gone.oid());
                edited.add(gone.oid());
            }
        }
        rename(catalog, changes);
        for (long oid : catalog.tables().keySet()) {
            wanted(catalog, oid).ifPresent(table -> follow(table, catalog, survivors, changes));
        }
        index(lsn);
        return Optional.of(changes);
    }

    /** An unsettled table keeps its former publication, and a new one is not tracked until it has settled. One that cannot be followed is tracked as unpublished. */
    private Optional<PostgresTable> wanted(CatalogPoll catalog, long oid) {
        Optional<PostgresTable> table = Optional.ofNullable(catalog.tables().get(oid));
        TrackedTable tracked = tables.get(oid);
        if (catalog.failures().containsKey(oid)) {
            return table.map(PostgresTable::setAside);
        }
        if (catalog.unsettled().contains(oid)) {
            return tracked == null
                    ? Optional.empty()
                    : table.map(now -> now.with(tracked.table().published()));
        }
        return table.filter(now -> !now.unpublished());
    }

    private void rename(CatalogPoll catalog, List<SchemaChange> changes) {
        Map<TableId, TableId> moves = new LinkedHashMap<>();
        for (PostgresTable table : all()) {
            TableId to = requireNonNull(catalog.tables().get(table.oid())).id();
            if (!to.equals(table.id())) {
                moves.put(table.id(), to);
            }
        }
        while (!moves.isEmpty()) {
            Optional<TableId> free = moves.keySet().stream()
                    .filter(from -> !moves.containsKey(moves.get(from)))
                    .findFirst();
            TableId from = free.orElseGet(() -> moves.keySet().iterator().next());
            TableId to = requireNonNull(moves.remove(from));
            if (free.isEmpty()) {
                TableId temporary = new TableId(from.namespace(), from.name() + "__lockstep_swap");
                moves.put(temporary, to);
                to = temporary;
            }
            changes.add(new SchemaChange.Rename(from, to));
        }
    }

    private void follow(PostgresTable table, CatalogPoll catalog, Survivors survivors, List<SchemaChange> changes) {
        TrackedTable tracked = tables.get(table.oid());
        if (tracked != null && tracked.table().equals(table)) {
            return;
        }
        lastCutNanos = null;
        String counter = catalog.writeCounters().getOrDefault(table.oid(), "");
        TrackedTable copied = new TrackedTable(table, new TrackedTable.Cut(catalog.xids(), true), counter, false);
        if (tracked == null) {
            changes.add(new SchemaChange.Create(table.schema(filter), false));
            put(copied);
        } else {
            TableDiff diff = new TableDiff(tracked.table(), table, filter, survivors);
            changes.addAll(diff.changes());
            TrackedTable.Cut cut = diff.reshuffled() ? new TrackedTable.Cut(catalog.xids(), false) : tracked.cut();
            put(diff.copied() ? copied : new TrackedTable(table, cut, tracked.counter(), tracked.stale()));
        }
        if (tracked == null || !tracked.table().published().equals(table.published())) {
            PostgresPreflight.backfillWarnings(table, filter).forEach(finding -> LOG.warn("{}", finding));
        }
    }

    /** The failures that are new since the last call. */
    List<Change.TableFailure> takeFailures() {
        List<Change.TableFailure> news = new ArrayList<>();
        failures.forEach((oid, cause) -> {
            TrackedTable tracked = tables.get(oid);
            if (tracked != null && !cause.equals(reported.get(oid))) {
                news.add(new Change.TableFailure(tracked.table().id(), cause, false));
            }
        });
        reported = failures;
        return news;
    }

    void markStale(long relation) {
        TrackedTable tracked = requireNonNull(root(relation));
        if (!tracked.stale()) {
            put(new TrackedTable(tracked.table(), tracked.cut(), tracked.counter(), true));
        }
    }

    /** For tables with changes that the WAL lacks, rate-limited per table. The stream must have reached the poll. */
    List<Change.RequestBackfill> backfillRequests(CatalogPoll catalog, long nowNanos) {
        List<Change.RequestBackfill> requests = new ArrayList<>();
        for (TrackedTable tracked : List.copyOf(tables.values())) {
            long oid = tracked.table().oid();
            String counter = counter(tracked, catalog);
            Long last = lastBackfillNanos.get(oid);
            if ((tracked.stale() || !counter.equals(tracked.counter()))
                    && (last == null || nowNanos - last >= BACKFILL_INTERVAL.toNanos())) {
                requests.add(new Change.RequestBackfill(
                        tracked.table().id(), "it had changes that are not in the log in full"));
                lastBackfillNanos.put(oid, nowNanos);
                put(tracked.backfillRequested(counter));
            }
        }
        return requests;
    }

    /** The tables whose backfill the rate limit has put off, and those that wait for open transactions. */
    Set<TableId> incomplete(CatalogPoll catalog) {
        Stream<PostgresTable> putOff = tables.values().stream()
                .filter(tracked -> tracked.stale() || !counter(tracked, catalog).equals(tracked.counter()))
                .map(TrackedTable::table);
        Stream<PostgresTable> unsettled = catalog.unsettled().stream()
                .flatMap(oid -> Stream.ofNullable(catalog.tables().get(oid)));
        return Stream.concat(putOff, unsettled).map(PostgresTable::id).collect(Collectors.toSet());
    }

    private static String counter(TrackedTable tracked, CatalogPoll catalog) {
        return catalog.writeCounters().getOrDefault(tracked.table().oid(), tracked.counter());
    }

    /**
     * Now and then moves one table's cut up to the poll, since the newest cut tells the next run how far the catalog
     * was followed. The stream must have reached the poll, so no row that is still to come lies before that cut.
     */
    void advanceCut(CatalogPoll catalog, long nowNanos) {
        boolean due = lastCutNanos == null || nowNanos - lastCutNanos >= CUT_INTERVAL.toNanos();
        if (due && !tables.isEmpty() && requireNonNull(lastPoll).sequence() == catalog.sequence()) {
            TrackedTable any = tables.values().iterator().next();
            put(new TrackedTable(any.table(), new TrackedTable.Cut(catalog.xids(), false), any.counter(), any.stale()));
            lastCutNanos = nowNanos;
        }
    }

    boolean hasEdits() {
        return !edited.isEmpty();
    }

    /** The edits since the last call. */
    SourceState takeEdits() {
        SourceState edits = PostgresState.of(
                edited.stream().map(tables::get).filter(Objects::nonNull).toList(),
                edited.stream().map(PostgresState::key).toList(),
                filter);
        edited.clear();
        return edits;
    }

    private void put(TrackedTable tracked) {
        tables.put(tracked.table().oid(), tracked);
        edited.add(tracked.table().oid());
    }

    private void index(Lsn lsn) {
        readable.deliver(all(), failures, lsn);
        roots.clear();
        all().forEach(table -> table.parts().forEach(part -> roots.put(part.oid(), table.oid())));
    }
}
