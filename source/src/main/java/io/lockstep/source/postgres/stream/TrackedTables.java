package io.lockstep.source.postgres.stream;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Change;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.source.postgres.catalog.PostgresState;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Coverage;
import io.lockstep.source.postgres.catalog.TableDiff;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tables as a feed has delivered them. It turns each look at the catalog into schema changes, and keeps the notes. */
final class TrackedTables {
    private static final Logger LOG = LoggerFactory.getLogger(TrackedTables.class);
    private static final Duration BETWEEN_DEBTS = Duration.ofSeconds(5);

    private final TableFilter filter;
    private final Map<Long, TrackedTable> tables = new LinkedHashMap<>();
    private final Map<Long, Long> owners = new HashMap<>();
    private final Set<Long> edited = new HashSet<>();
    private final Map<Long, Long> lastOwedNanos = new HashMap<>();
    private @Nullable CatalogPoll followed;

    TrackedTables(TableFilter filter, Collection<TrackedTable> known) {
        this.filter = filter;
        known.forEach(each -> tables.put(each.table().oid(), each));
        index();
    }

    /** The table that holds this relation's rows. */
    @Nullable
    TrackedTable owner(long relation) {
        Long oid = owners.get(relation);
        return oid == null ? null : tables.get(oid);
    }

    List<PostgresTable> all() {
        return tables.values().stream().map(TrackedTable::table).toList();
    }

    /** Whether the tables are known as this transaction left them, or later. */
    boolean areKnownAfter(long xid) {
        return followed != null && followed.xids().sees(xid);
    }

    /** Empty if no table is other than before; else the changes, of which there may be none. */
    Optional<List<SchemaChange>> follow(CatalogPoll catalog) {
        CatalogPoll previous = followed;
        if (previous != null && previous.sequence() >= catalog.sequence()) {
            return Optional.empty();
        }
        followed = catalog;
        if (previous != null
                && previous.tables() == catalog.tables()
                && previous.unsettled().equals(catalog.unsettled())) {
            return Optional.empty();
        }
        List<SchemaChange> changes = new ArrayList<>();
        for (PostgresTable gone : all()) {
            if (wanted(catalog, gone.oid()).isEmpty()) {
                changes.add(new SchemaChange.Drop(gone.id()));
                tables.remove(gone.oid());
                lastOwedNanos.remove(gone.oid());
                edited.add(gone.oid());
            }
        }
        rename(catalog, changes);
        for (long oid : catalog.tables().keySet()) {
            wanted(catalog, oid).ifPresent(table -> follow(table, catalog, changes));
        }
        index();
        return Optional.of(changes);
    }

    /** A table stays as it was published until its new place has settled; a new one waits for that. */
    private Optional<PostgresTable> wanted(CatalogPoll catalog, long oid) {
        Optional<PostgresTable> table = Optional.ofNullable(catalog.tables().get(oid));
        TrackedTable known = tables.get(oid);
        if (catalog.unsettled().contains(oid)) {
            return known == null
                    ? Optional.empty()
                    : table.map(now -> now.with(known.table().published()));
        }
        return table.filter(now -> now.published().coverage() != Coverage.NOTHING);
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
                TableId aside = new TableId(from.namespace(), from.name() + "__lockstep_swap");
                moves.put(aside, to);
                to = aside;
            }
            changes.add(new SchemaChange.Rename(from, to));
        }
    }

    private void follow(PostgresTable table, CatalogPoll catalog, List<SchemaChange> changes) {
        TrackedTable known = tables.get(table.oid());
        if (known != null && known.table().equals(table)) {
            return;
        }
        TrackedTable copied = new TrackedTable(
                table,
                new TrackedTable.Cut(catalog.xids(), true),
                catalog.writeCounters().getOrDefault(table.oid(), ""),
                false);
        if (known == null) {
            changes.add(new SchemaChange.Create(table.schema(filter), false));
            put(copied);
        } else {
            TableDiff diff = new TableDiff(known.table(), table, filter);
            changes.addAll(diff.changes());
            TrackedTable.Cut cut = diff.reshuffled() ? new TrackedTable.Cut(catalog.xids(), false) : known.cut();
            put(diff.copied() ? copied : new TrackedTable(table, cut, known.counter(), known.stale()));
        }
        if (known == null || !known.table().published().equals(table.published())) {
            PostgresPreflight.backfillWarnings(table, filter).forEach(finding -> LOG.warn("{}", finding));
        }
    }

    void markStale(long relation) {
        TrackedTable known = requireNonNull(owner(relation));
        if (!known.stale()) {
            put(new TrackedTable(known.table(), known.cut(), known.counter(), true));
        }
    }

    /** The tables that have changed unseen, each at most once in a while. The stream must have reached the catalog. */
    List<Change.RequestBackfill> backfillRequests(CatalogPoll catalog, long nowNanos) {
        List<Change.RequestBackfill> debts = new ArrayList<>();
        for (TrackedTable known : List.copyOf(tables.values())) {
            long oid = known.table().oid();
            String counter = catalog.writeCounters().getOrDefault(oid, known.counter());
            Long last = lastOwedNanos.get(oid);
            if ((known.stale() || !counter.equals(known.counter()))
                    && (last == null || nowNanos - last >= BETWEEN_DEBTS.toNanos())) {
                debts.add(new Change.RequestBackfill(
                        known.table().id(), "it had changes that the log does not spell out"));
                lastOwedNanos.put(oid, nowNanos);
                put(known.backfillRequested(counter));
            }
        }
        return debts;
    }

    boolean hasEdits() {
        return !edited.isEmpty();
    }

    /** The edits since the last call. */
    SourceState takeEdits() {
        SourceState notes = PostgresState.of(
                edited.stream().map(tables::get).filter(Objects::nonNull).toList(),
                edited.stream().map(PostgresState::key).toList());
        edited.clear();
        return notes;
    }

    private void put(TrackedTable known) {
        tables.put(known.table().oid(), known);
        edited.add(known.table().oid());
    }

    private void index() {
        owners.clear();
        all().forEach(table -> table.parts().forEach(part -> owners.put(part.oid(), table.oid())));
    }
}
