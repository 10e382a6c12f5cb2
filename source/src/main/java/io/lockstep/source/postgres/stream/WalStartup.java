package io.lockstep.source.postgres.stream;

import static java.util.Collections.disjoint;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.postgres.catalog.CatalogReader;
import io.lockstep.source.postgres.catalog.CatalogReader.CatalogSnapshot;
import io.lockstep.source.postgres.catalog.PostgresState;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.setup.Publisher;
import io.lockstep.source.postgres.setup.TableObstacles;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.ReplicationSlot;
import io.lockstep.source.postgres.wal.ReplicationSlot.SavedSlot;
import io.lockstep.source.postgres.wal.ReplicationSlot.SlotState;
import io.lockstep.source.postgres.wal.WalPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides where a change stream begins: at the saved position, before commits that the server lost, or at a new slot.
 *
 * @param madeSlot whether this process has created the slot, of which nothing may have been saved yet
 */
public record WalStartup(
        Settings settings,
        PostgresConnections server,
        ObjectNames names,
        CatalogReader reader,
        AtomicBoolean madeSlot) {
    /** The most WAL that the slot is held back for after lost commits. */
    private static final long MOST_HELD_BYTES = 1L << 30;

    private static final Lsn NOT_HELD = new Lsn(0);

    private static final String CLUSTER =
            "SELECT system_identifier, " + PostgresConnections.LOG_END + " FROM pg_control_system()";

    /** Relations whose definition or publication was written by a transaction at or after the slot's catalog_xmin. */
    private static final String RECENT = """
            SELECT relation FROM (SELECT oid, xmin FROM pg_class UNION ALL SELECT attrelid, xmin FROM pg_attribute
                UNION ALL SELECT prrelid, xmin FROM pg_publication_rel UNION ALL SELECT oid, xmin FROM pg_enum
                UNION ALL SELECT t.oid, a.xmin FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid) r (relation, written)
            WHERE relation >= 16384 AND age(written) BETWEEN 0 AND age('%d'::xid) GROUP BY 1""";

    /**
     * Where the stream begins, with the slot and the publications ready for it.
     *
     * @param failures why tables are set aside, by OID
     * @param heldUntil only positions after this one are confirmed to the slot
     */
    public record WalStart(
            WalPosition position,
            List<TrackedTable> tables,
            CatalogSnapshot catalog,
            Map<Long, String> failures,
            Change.TableList tableList,
            Lsn heldUntil) {}

    public WalStart open(StreamStart start) {
        Map<String, String> stored = start.sourceState();
        if (slot().state().isPresent() && !madeSlot.get()) {
            slot().requireOwn(reader.read().publications(), stored, !(start instanceof StreamStart.Fresh));
        }
        if (start instanceof StreamStart.Resume resume) {
            return resume(WalPosition.of(resume.position()), stored);
        }
        Optional<SlotState> state = claim();
        if (start instanceof StreamStart.Elsewhere elsewhere) {
            WalPosition position = WalPosition.of(elsewhere.position());
            return afterGap(position, state, stored)
                    .orElseGet(() -> atLsn(position.lsn(), state.orElseThrow(), stored, null, NOT_HELD));
        }
        return atNewSlot(state, stored, null);
    }

    private WalStart resume(WalPosition position, Map<String, String> stored) {
        Optional<SlotState> state = claim();
        Optional<SavedSlot> saved = SavedSlot.read(stored);
        boolean wasStandby = saved.filter(SavedSlot::standby).isPresent();
        if (server.instance().standby()) {
            awaitStandby(position, state, wasStandby);
        }
        String started = server.instance().started();
        boolean restarted =
                saved.filter(last -> !last.started().equals(started)).isPresent();
        Lsn held = new Lsn(saved.map(SavedSlot::heldUntil).orElse(0L));
        Optional<WalStart> forked = state.filter(now -> restarted && hasForked(position, now, wasStandby))
                .map(now -> afterFork(position, now, stored, held));
        return forked.or(() -> afterGap(position, state, stored))
                .orElseGet(() -> atPosition(position, stored, restarted, held));
    }

    private Optional<SlotState> claim() {
        if (slot().state().filter(SlotState::standbyCopy).isPresent()) {
            throw new Problem.Outage(
                    server + " is a standby, whose copy of the slot can be read once it is promoted.", null);
        }
        return slot().claim();
    }

    /** A standby that has only taken the primary's address for a while must not cost a copy of every table. */
    private void awaitStandby(WalPosition position, Optional<SlotState> state, boolean wasStandby) {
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
     * Whether the server has lost the commits before the position. A restored or promoted server reuses LSNs for other
     * transactions, even on the same timeline, so only its WAL up to the slot's confirmed LSN is certain. A standby's
     * positions need not follow a commit, but it loses no WAL that it has applied.
     */
    private boolean hasForked(WalPosition position, SlotState state, boolean wasStandby) {
        boolean trusted = wasStandby && server.instance().standby() && position.committed() == null;
        if (trusted
                || state.confirmed().isAfter(position.lsn())
                || gap(new WalPosition(position.origin(), state.confirmed()), Optional.of(state))
                        .isPresent()) {
            return false;
        }
        // The transaction that the position lies in may be lost too, with a TRUNCATE that left no row to suspect.
        return (position.within() != null || position.lsn().isAfter(state.confirmed()))
                && !slot().hasCommit(position, reader.read().publications());
    }

    private WalStart afterFork(WalPosition position, SlotState state, Map<String, String> stored, Lsn held) {
        Lsn lsn = state.confirmed();
        Change.Fork fork = new Change.Fork(
                server + " may lack the commits up to " + position.lsn()
                        + ", as after a restore or a failover. Going back to " + lsn + ".",
                earlier -> WalPosition.of(earlier).liesBefore(lsn));
        return atLsn(lsn, state, stored, fork, holdAfterFork(position, state, held));
    }

    /**
     * A backup of ClickHouse may have any checkpoint of the lost part. If the slot moved on below such a one, a restore
     * of that backup would look like this same loss, and what the slot had passed since would be missed.
     */
    private static Lsn holdAfterFork(WalPosition lost, SlotState state, Lsn earlier) {
        long until = Math.max(lost.lsn().value(), earlier.value());
        return new Lsn(Math.min(until, state.confirmed().value() + MOST_HELD_BYTES));
    }

    /** Why the slot cannot send all that follows the position. */
    public Optional<String> gap(WalPosition position, Optional<SlotState> state) {
        Publications publications = reader.read().publications();
        TextRow cluster = server.row(CLUSTER);
        if (state.isEmpty()) {
            return Optional.of(slot() + " does not exist");
        }
        if (state.get().lost()) {
            return Optional.of(slot() + " has been invalidated, as by max_slot_wal_keep_size");
        }
        if (position.lsn().isAfter(Lsn.parse(cluster.text(1)))) {
            return Optional.of(
                    position.lsn() + " is in the future: the log of " + server + " ends at " + cluster.text(1));
        }
        if (state.get().confirmed().isAfter(position.lsn())) {
            return Optional.of(
                    slot() + " is at " + state.get().confirmed() + ", past " + position.lsn() + ", which is purged");
        }
        if (!publications.complete()
                || !(position.origin().isEmpty() || position.origin().equals(origin(publications)))) {
            return Optional.of(
                    "The publication or the cluster at " + server.settings() + " has been dropped or replaced");
        }
        return Optional.empty();
    }

    private Optional<WalStart> afterGap(WalPosition position, Optional<SlotState> state, Map<String, String> stored) {
        return gap(position, state).map(gap -> {
            if (settings.policies().onLogGap() == Policies.OnLogGap.HALT) {
                throw new Problem.Halt(
                        gap + ", so changes have been missed. Set on.log.gap: copy to copy every table again.");
            }
            return atNewSlot(state, stored, gap + ".");
        });
    }

    private String origin(Publications publications) {
        return server.row(CLUSTER).text(0) + "-" + publications.identity();
    }

    /** The slot comes last, because it decodes with the publications as they stood at each change. */
    private WalStart atNewSlot(Optional<SlotState> old, Map<String, String> stored, @Nullable String gap) {
        CatalogSnapshot before = publish();
        old.ifPresent(state -> slot().drop());
        madeSlot.set(true);
        Lsn lsn = slot().create();
        CatalogSnapshot now = reader.read();
        Map<Long, String> failures = obstacles().causes(now);
        List<PostgresTable> tables = published(now, failures).stream()
                .filter(table -> table.unpublished()
                        || (before.tables().containsKey(table.oid())
                                && table.published()
                                        .equals(before.tables().get(table.oid()).published())))
                .toList();
        List<TrackedTable> tracked =
                track(tables, now, table -> !table.equals(before.tables().get(table.oid())));
        WalPosition position = new WalPosition(origin(now.publications()), lsn);
        return start(
                position,
                tracked,
                now,
                failures,
                PostgresState.of(tracked, stored.keySet(), settings.filter()),
                gap,
                null,
                NOT_HELD);
    }

    private WalStart atLsn(
            Lsn lsn, SlotState state, Map<String, String> stored, Change.@Nullable Fork fork, Lsn heldUntil) {
        CatalogSnapshot now = reader.read();
        Set<Long> recent = server.rows(RECENT.formatted(state.catalogXmin())).stream()
                .map(row -> row.number(0))
                .collect(toSet());
        Predicate<PostgresTable> altered = table -> table.partlyPublished()
                || table.parts().stream().anyMatch(part -> recent.contains(part.oid()))
                || table.attributes().stream()
                        .anyMatch(column -> !disjoint(column.type().members().keySet(), recent));
        Map<Long, String> failures = obstacles().causes(now);
        List<TrackedTable> tracked = track(published(now, failures), now, altered);
        WalPosition position = new WalPosition(origin(now.publications()), lsn);
        return start(
                position,
                tracked,
                now,
                failures,
                PostgresState.of(tracked, stored.keySet(), settings.filter()),
                null,
                fork,
                heldUntil);
    }

    /** An altered table starts stale, so it gets a backfill at the first watermark, even after a crash before that. */
    private List<TrackedTable> track(
            List<PostgresTable> tables, CatalogSnapshot now, Predicate<PostgresTable> altered) {
        Map<Long, String> counters = CatalogPoller.writeCounters(server, tables);
        List<TrackedTable> tracked = new ArrayList<>();
        for (PostgresTable table : tables) {
            TrackedTable.Cut cut = altered.test(table) ? new TrackedTable.Cut(now.xids(), true) : null;
            tracked.add(new TrackedTable(table, cut, counters.getOrDefault(table.oid(), ""), cut != null));
        }
        return tracked;
    }

    private WalStart atPosition(WalPosition position, Map<String, String> stored, boolean restarted, Lsn heldUntil) {
        CatalogSnapshot now = reader.read();
        if (now.publications().own()) {
            publisher().create(now.publications());
        }
        List<TrackedTable> tracked = new ArrayList<>();
        List<String> erased = new ArrayList<>();
        Map<Long, String> failures = obstacles().causes(now);
        for (TrackedTable saved : PostgresState.read(stored)) {
            PostgresTable table = saved.table();
            if (settings.filter().includes(table.id())
                    && !table.replicated(settings.filter()).isEmpty()) {
                TrackedTable next = restarted ? afterRestart(saved, now) : saved;
                tracked.add(
                        failures.containsKey(table.oid())
                                ? new TrackedTable(table.setAside(), next.cut(), next.counter(), next.stale())
                                : next);
            } else {
                erased.add(PostgresState.key(table.oid()));
            }
        }
        List<TrackedTable> edited = restarted || !failures.isEmpty() ? tracked : List.of();
        return start(
                position,
                tracked,
                now,
                failures,
                PostgresState.of(edited, erased, settings.filter()),
                null,
                null,
                heldUntil);
    }

    /** Polls run ahead of the position, so a saved table may show DDL and transactions that the server has lost. */
    private static TrackedTable afterRestart(TrackedTable saved, CatalogSnapshot now) {
        TrackedTable.Cut cut = saved.cut();
        cut = cut == null ? null : new TrackedTable.Cut(cut.before().and(now.xids()), cut.copied());
        PostgresTable current = now.tables().get(saved.table().oid());
        boolean differs = current == null || !saved.table().withoutMissing().equals(current.withoutMissing());
        return new TrackedTable(saved.table(), cut, saved.counter(), saved.stale() || differs);
    }

    private WalStart start(
            WalPosition position,
            List<TrackedTable> tables,
            CatalogSnapshot now,
            Map<Long, String> failures,
            SourceState tableEdits,
            @Nullable String gap,
            Change.@Nullable Fork fork,
            Lsn heldUntil) {
        List<TableSchema> schemas = tables.stream()
                .map(each -> each.table().schema(settings.filter()))
                .toList();
        SourceState edits =
                tableEdits.and(slot().toSave(heldUntil)).and(reader.exclusions().takeEdits());
        return new WalStart(
                position,
                tables,
                now,
                failures,
                new Change.TableList(schemas, position.position(), edits, gap, fork),
                heldUntil);
    }

    private ReplicationSlot slot() {
        return new ReplicationSlot(server, names);
    }

    private Publisher publisher() {
        return new Publisher(server, names);
    }

    private TableObstacles obstacles() {
        return new TableObstacles(server, names, settings.filter());
    }

    private CatalogSnapshot publish() {
        CatalogSnapshot snapshot = reader.read();
        if (snapshot.publications().own()) {
            publisher().create(snapshot.publications());
            CatalogSnapshot created = reader.read();
            publisher().sync(created, obstacles().causes(created).keySet());
        }
        return reader.read();
    }

    private List<PostgresTable> published(CatalogSnapshot snapshot, Map<Long, String> failures) {
        Set<Long> misplaced = publisher().misplaced(snapshot);
        return snapshot.tables().values().stream()
                .filter(table ->
                        failures.containsKey(table.oid()) || (!table.unpublished() && !misplaced.contains(table.oid())))
                .map(table -> failures.containsKey(table.oid()) ? table.setAside() : table)
                .toList();
    }
}
