package io.lockstep.source.postgres.stream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.postgres.catalog.CatalogReader;
import io.lockstep.source.postgres.catalog.PostgresState;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Coverage;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.setup.Publisher;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.ReplicationSlot;
import io.lockstep.source.postgres.wal.SavedSlot;
import io.lockstep.source.postgres.wal.WalPosition;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides where a feed begins, and makes the publications and the slot where it has to begin anew. */
public final class WalStartup {
    private static final String CLUSTER =
            "SELECT system_identifier, " + PostgresConnections.LOG_END + " FROM pg_control_system()";

    /** Relations whose definition or publication was written by a transaction that the slot has not yet let go of. */
    private static final String RECENT = """
            SELECT relation FROM (SELECT oid, xmin FROM pg_class UNION ALL SELECT attrelid, xmin FROM pg_attribute
                UNION ALL SELECT prrelid, xmin FROM pg_publication_rel UNION ALL SELECT oid, xmin FROM pg_enum
                UNION ALL SELECT t.oid, a.xmin FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid) r (relation, written)
            WHERE relation >= 16384 AND age(written) BETWEEN 0 AND age('%d'::xid) GROUP BY 1""";

    private final Settings settings;
    private final PostgresConnections server;
    private final ObjectNames names;
    private final ReplicationSlot slot;
    private final CatalogReader reader;
    private final Publisher publisher;

    private final AtomicBoolean madeSlot;

    /** @param madeSlot whether this process has created the slot, of which nothing may have been saved yet */
    public WalStartup(
            Settings settings,
            PostgresConnections server,
            ObjectNames names,
            CatalogReader reader,
            AtomicBoolean madeSlot) {
        this.names = names;
        this.madeSlot = madeSlot;
        this.settings = settings;
        this.server = server;
        this.slot = new ReplicationSlot(server, names);
        this.reader = reader;
        this.publisher = new Publisher(server, names);
    }

    public WalStart open(StreamStart start) {
        Map<String, String> notes = start.sourceState();
        if (slot.state().isPresent() && !madeSlot.get()) {
            SavedSlot.requireOwn(
                    slot, names, reader.read().publications(), notes, !(start instanceof StreamStart.Fresh));
        }
        if (start instanceof StreamStart.Resume resume) {
            return resume(WalPosition.of(resume.position()), notes);
        }
        Optional<ReplicationSlot.SlotState> state = claim();
        if (start instanceof StreamStart.Elsewhere elsewhere) {
            WalPosition position = WalPosition.of(elsewhere.position());
            return afterGap(position, state, notes)
                    .orElseGet(() -> elsewhere(position.lsn(), state.orElseThrow(), notes, null));
        }
        return anew(state, notes, null);
    }

    private WalStart resume(WalPosition position, Map<String, String> notes) {
        Optional<ReplicationSlot.SlotState> state = claim();
        Optional<SavedSlot> saved = SavedSlot.read(notes);
        boolean wasStandby = saved.filter(SavedSlot::standby).isPresent();
        if (server.instance().standby()) {
            awaitStandby(position, state, wasStandby);
        }
        boolean restarted = saved.filter(
                        last -> !last.started().equals(server.instance().started()))
                .isPresent();
        Optional<WalStart> forked = state.filter(now -> restarted && hasForked(position, now, wasStandby))
                .map(now -> afterFork(position, now, notes));
        return forked.or(() -> afterGap(position, state, notes)).orElseGet(() -> resume(position, notes, restarted));
    }

    private Optional<ReplicationSlot.SlotState> claim() {
        if (slot.state().filter(ReplicationSlot.SlotState::copy).isPresent()) {
            throw new Problem.Outage(
                    server + " is a standby, whose copy of the slot can be read once it is promoted.", null);
        }
        return slot.claim();
    }

    /** A standby that has only taken the primary's address for a while must not cost a copy of every table. */
    private void awaitStandby(WalPosition position, Optional<ReplicationSlot.SlotState> state, boolean wasStandby) {
        if (state.isEmpty() && !wasStandby) {
            throw new Problem.Outage(
                    server + " is a standby, and has no slot " + names.slot()
                            + ". To move the pipeline there for good, create that slot on it.",
                    null);
        }
        if (state.isPresent()
                && position.lsn().isAfter(Lsn.parse(server.row(CLUSTER).text(1)))) {
            throw new Problem.Outage(
                    server + " is a standby that has yet to apply the log up to " + position.lsn() + ".", null);
        }
    }

    /**
     * A restored or promoted server uses the same LSNs for other transactions, also on the same timeline. Its slot has
     * its own history up to where it is confirmed. A standby's positions need not follow a commit, but it loses none of
     * the log that it has applied.
     */
    private boolean hasForked(WalPosition position, ReplicationSlot.SlotState state, boolean wasStandby) {
        boolean trusted = wasStandby && server.instance().standby() && position.committed() == null;
        if (trusted
                || state.confirmed().isAfter(position.lsn())
                || gap(new WalPosition(position.origin(), state.confirmed()), Optional.of(state))
                        .isPresent()) {
            return false;
        }
        // The transaction that a position lies within may be lost too, and with it a TRUNCATE that left no row to
        // suspect.
        return position.within() != null
                || (position.lsn().isAfter(state.confirmed())
                        && !slot.hasCommit(position, reader.read().publications()));
    }

    private WalStart afterFork(WalPosition position, ReplicationSlot.SlotState state, Map<String, String> notes) {
        return elsewhere(
                state.confirmed(),
                state,
                notes,
                new Change.Fork(
                        server + " may lack the commits up to " + position.lsn()
                                + ", as after a restore or a failover. Going back to " + state.confirmed() + ".",
                        earlier -> WalPosition.of(earlier).liesBefore(state.confirmed())));
    }

    /** Why the slot cannot send all that follows the position. */
    public Optional<String> gap(WalPosition position, Optional<ReplicationSlot.SlotState> state) {
        Publications publications = reader.read().publications();
        TextRow cluster = server.row(CLUSTER);
        if (state.isEmpty()) {
            return Optional.of(slot + " does not exist");
        }
        if (state.get().lost()) {
            return Optional.of(slot + " has been invalidated, as by max_slot_wal_keep_size");
        }
        if (position.lsn().isAfter(Lsn.parse(cluster.text(1)))) {
            return Optional.of(
                    position.lsn() + " is in the future: the log of " + server + " ends at " + cluster.text(1));
        }
        if (state.get().confirmed().isAfter(position.lsn())) {
            return Optional.of(
                    slot + " is at " + state.get().confirmed() + ", past " + position.lsn() + ", which is purged");
        }
        if (!publications.complete()
                || !(position.origin().isEmpty() || position.origin().equals(origin(publications)))) {
            return Optional.of(
                    "The publication or the cluster at " + server.settings() + " has been dropped or replaced");
        }
        return Optional.empty();
    }

    private Optional<WalStart> afterGap(
            WalPosition position, Optional<ReplicationSlot.SlotState> state, Map<String, String> notes) {
        return gap(position, state).map(gap -> {
            if (settings.policies().onLogGap() == Policies.OnLogGap.HALT) {
                throw new Problem.Halt(
                        gap + ", so changes have been missed. Set on.log.gap: copy to copy every table again.");
            }
            return anew(state, notes, gap);
        });
    }

    private String origin(Publications publications) {
        return server.row(CLUSTER).text(0) + "-" + publications.identity();
    }

    /** The slot comes last, because it decodes with the publications as they stood at each change. */
    private WalStart anew(Optional<ReplicationSlot.SlotState> old, Map<String, String> notes, @Nullable String gap) {
        CatalogReader.CatalogSnapshot before = publish();
        old.ifPresent(state -> slot.drop());
        madeSlot.set(true);
        Lsn lsn = slot.create();
        CatalogReader.CatalogSnapshot now = reader.read();
        List<PostgresTable> tables = published(now).stream()
                .filter(table -> before.tables().containsKey(table.oid())
                        && table.published()
                                .equals(before.tables().get(table.oid()).published()))
                .toList();
        return begin(lsn, now, tables, table -> !table.equals(before.tables().get(table.oid())), notes, gap, null);
    }

    private WalStart elsewhere(
            Lsn lsn, ReplicationSlot.SlotState state, Map<String, String> notes, Change.@Nullable Fork fork) {
        CatalogReader.CatalogSnapshot now = reader.read();
        Set<Long> recent = server.rows(RECENT.formatted(state.catalogXmin())).stream()
                .map(row -> row.number(0))
                .collect(toSet());
        Predicate<PostgresTable> altered = table -> table.published().coverage() != Coverage.EVERYTHING
                || table.parts().stream().anyMatch(part -> recent.contains(part.oid()))
                || table.attributes().stream()
                        .anyMatch(column ->
                                !Collections.disjoint(column.type().spelling().keySet(), recent));
        return begin(lsn, now, published(now), altered, notes, null, fork);
    }

    private WalStart begin(
            Lsn lsn,
            CatalogReader.CatalogSnapshot now,
            List<PostgresTable> tables,
            Predicate<PostgresTable> altered,
            Map<String, String> notes,
            @Nullable String gap,
            Change.@Nullable Fork fork) {
        WalPosition position = new WalPosition(origin(now.publications()), lsn);
        Map<Long, String> counters = CatalogPoller.writeCounters(server, tables);
        // A stale table is owed at the first mark, and that survives a crash just after the inventory.
        List<TrackedTable> known = tables.stream()
                .map(table -> new TrackedTable(
                        table,
                        altered.test(table) ? new TrackedTable.Cut(now.xids(), true) : null,
                        counters.getOrDefault(table.oid(), ""),
                        altered.test(table)))
                .toList();
        return opening(position, known, now, PostgresState.of(known, notes.keySet()), gap, fork);
    }

    private WalStart resume(WalPosition position, Map<String, String> notes, boolean restarted) {
        CatalogReader.CatalogSnapshot now = reader.read();
        if (now.publications().own()) {
            publisher.create(now.publications());
        }
        Map<Boolean, List<TrackedTable>> included = PostgresState.read(notes).stream()
                .collect(Collectors.partitioningBy(
                        known -> settings.filter().includes(known.table().id())
                                && !known.table().replicated(settings.filter()).isEmpty()));
        List<String> erased = requireNonNull(included.get(false)).stream()
                .map(known -> PostgresState.key(known.table().oid()))
                .toList();
        List<TrackedTable> known = requireNonNull(included.get(true)).stream()
                .map(table -> restarted ? doubted(table, now) : table)
                .toList();
        return opening(position, known, now, PostgresState.of(restarted ? known : List.of(), erased), null, null);
    }

    /**
     * A look at the catalog runs ahead of the position, so it may have shown DDL and transaction ids that the server
     * has since lost.
     */
    private static TrackedTable doubted(TrackedTable known, CatalogReader.CatalogSnapshot now) {
        TrackedTable.Cut cut = known.cut();
        PostgresTable current = now.tables().get(known.table().oid());
        return new TrackedTable(
                known.table(),
                cut == null ? null : new TrackedTable.Cut(cut.before().and(now.xids()), cut.copied()),
                known.counter(),
                known.stale() || !known.table().equals(current));
    }

    private WalStart opening(
            WalPosition position,
            List<TrackedTable> tables,
            CatalogReader.CatalogSnapshot now,
            SourceState notes,
            @Nullable String gap,
            Change.@Nullable Fork fork) {
        List<TableSchema> shapes = tables.stream()
                .map(known -> known.table().schema(settings.filter()))
                .toList();
        return new WalStart(
                position,
                tables,
                now.publications(),
                now.xids(),
                new Change.TableList(
                        shapes,
                        position.position(),
                        notes.and(SavedSlot.of(names, server))
                                .and(reader.exclusions().takeEdits()),
                        gap,
                        fork));
    }

    private CatalogReader.CatalogSnapshot publish() {
        CatalogReader.CatalogSnapshot reading = reader.read();
        if (reading.publications().own()) {
            publisher.create(reading.publications());
            reading = reader.read();
            publisher.sync(reading.publications(), reading.tables().values());
        }
        return reader.read();
    }

    private List<PostgresTable> published(CatalogReader.CatalogSnapshot reading) {
        Set<Long> astray =
                publisher.misplaced(reading.publications(), reading.tables().values());
        return reading.tables().values().stream()
                .filter(table -> table.published().coverage() != Coverage.NOTHING && !astray.contains(table.oid()))
                .toList();
    }
}
