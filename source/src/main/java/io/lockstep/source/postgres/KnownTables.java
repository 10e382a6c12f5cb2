package io.lockstep.source.postgres;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.TableFilter;
import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.source.postgres.Table.Coverage;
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
final class KnownTables {
    private static final Logger LOG = LoggerFactory.getLogger(KnownTables.class);
    private static final Duration BETWEEN_DEBTS = Duration.ofSeconds(5);

    private final TableFilter filter;
    private final Map<Long, Known> tables = new LinkedHashMap<>();
    private final Map<Long, Long> owners = new HashMap<>();
    private final Set<Long> edited = new HashSet<>();
    private final Map<Long, Long> lastOwedNanos = new HashMap<>();
    private @Nullable Catalog followed;

    KnownTables(TableFilter filter, Collection<Known> known) {
        this.filter = filter;
        known.forEach(each -> tables.put(each.table().oid(), each));
        index();
    }

    /** The table that holds this relation's rows. */
    @Nullable
    Known owner(long relation) {
        Long oid = owners.get(relation);
        return oid == null ? null : tables.get(oid);
    }

    List<Table> all() {
        return tables.values().stream().map(Known::table).toList();
    }

    /** Whether the tables are known as this transaction left them, or later. */
    boolean areKnownAfter(long xid) {
        return followed != null && followed.xids().sees(xid);
    }

    /** Empty if no table is other than before; else the changes, of which there may be none. */
    Optional<List<SchemaChange>> follow(Catalog catalog) {
        Catalog previous = followed;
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
        for (Table gone : all()) {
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
    private Optional<Table> wanted(Catalog catalog, long oid) {
        Optional<Table> table = Optional.ofNullable(catalog.tables().get(oid));
        Known known = tables.get(oid);
        if (catalog.unsettled().contains(oid)) {
            return known == null
                    ? Optional.empty()
                    : table.map(now -> now.with(known.table().published()));
        }
        return table.filter(now -> now.published().coverage() != Coverage.NOTHING);
    }

    private void rename(Catalog catalog, List<SchemaChange> changes) {
        Map<TableId, TableId> moves = new LinkedHashMap<>();
        for (Table table : all()) {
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

    private void follow(Table table, Catalog catalog, List<SchemaChange> changes) {
        Known known = tables.get(table.oid());
        if (known != null && known.table().equals(table)) {
            return;
        }
        Known copied = new Known(
                table, new Known.Cut(catalog.xids(), true), catalog.counters().getOrDefault(table.oid(), ""), false);
        if (known == null) {
            changes.add(new SchemaChange.Create(table.shape(filter), false));
            put(copied);
        } else {
            TableDiff diff = new TableDiff(known.table(), table, filter);
            changes.addAll(diff.changes());
            Known.Cut cut = diff.reshuffled() ? new Known.Cut(catalog.xids(), false) : known.cut();
            put(diff.copied() ? copied : new Known(table, cut, known.counter(), known.stale()));
        }
        if (known == null || !known.table().published().equals(table.published())) {
            Preflight.costs(table, filter).forEach(finding -> LOG.warn("{}", finding));
        }
    }

    void markStale(long relation) {
        Known known = requireNonNull(owner(relation));
        if (!known.stale()) {
            put(new Known(known.table(), known.cut(), known.counter(), true));
        }
    }

    /** The tables that have changed unseen, each at most once in a while. The stream must have reached the catalog. */
    List<Change.Owe> debts(Catalog catalog, long nowNanos) {
        List<Change.Owe> debts = new ArrayList<>();
        for (Known known : List.copyOf(tables.values())) {
            long oid = known.table().oid();
            String counter = catalog.counters().getOrDefault(oid, known.counter());
            Long last = lastOwedNanos.get(oid);
            if ((known.stale() || !counter.equals(known.counter()))
                    && (last == null || nowNanos - last >= BETWEEN_DEBTS.toNanos())) {
                debts.add(new Change.Owe(known.table().id(), "it had changes that the log does not spell out"));
                lastOwedNanos.put(oid, nowNanos);
                put(known.withDebtPaid(counter));
            }
        }
        return debts;
    }

    boolean hasNotes() {
        return !edited.isEmpty();
    }

    /** The edits since the last call. */
    Notes takeNotes() {
        Notes notes = TableNotes.of(
                edited.stream().map(tables::get).filter(Objects::nonNull).toList(),
                edited.stream().map(TableNotes::key).toList());
        edited.clear();
        return notes;
    }

    private void put(Known known) {
        tables.put(known.table().oid(), known);
        edited.add(known.table().oid());
    }

    private void index() {
        owners.clear();
        all().forEach(table -> table.parts().forEach(part -> owners.put(part.oid(), table.oid())));
    }
}
