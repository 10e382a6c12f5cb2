package io.lockstep.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Policies;
import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.Problem;
import io.lockstep.model.TableShape;
import io.lockstep.model.source.Start;
import io.lockstep.source.postgres.Table.Coverage;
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
final class Opener {
    private static final String CLUSTER = "SELECT system_identifier, " + Server.LOG_END + " FROM pg_control_system()";

    /** Relations whose definition or publication was written by a transaction that the slot has not yet let go of. */
    private static final String RECENT = """
            SELECT relation FROM (SELECT oid, xmin FROM pg_class UNION ALL SELECT attrelid, xmin FROM pg_attribute
                UNION ALL SELECT prrelid, xmin FROM pg_publication_rel UNION ALL SELECT oid, xmin FROM pg_enum
                UNION ALL SELECT t.oid, a.xmin FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid) r (relation, written)
            WHERE relation >= 16384 AND age(written) BETWEEN 0 AND age('%d'::xid) GROUP BY 1""";

    private final Settings settings;
    private final Server server;
    private final Names names;
    private final Slot slot;
    private final CatalogReader reader;
    private final Publisher publisher;

    private final AtomicBoolean madeSlot;

    /** @param madeSlot whether this process has created the slot, of which nothing may have been saved yet */
    Opener(Settings settings, Server server, Names names, CatalogReader reader, AtomicBoolean madeSlot) {
        this.names = names;
        this.madeSlot = madeSlot;
        this.settings = settings;
        this.server = server;
        this.slot = new Slot(server, names);
        this.reader = reader;
        this.publisher = new Publisher(server, names);
    }

    Opening open(Start start) {
        Map<String, String> notes = start.notes();
        if (slot.state().isPresent() && !madeSlot.get()) {
            SlotNotes.requireOwn(slot, names, reader.read().publications(), notes, !(start instanceof Start.Fresh));
        }
        if (start instanceof Start.Resume resume) {
            return resume(LogPosition.of(resume.position()), notes);
        }
        Optional<Slot.State> state = claim();
        if (start instanceof Start.Elsewhere elsewhere) {
            LogPosition position = LogPosition.of(elsewhere.position());
            return afterGap(position, state, notes)
                    .orElseGet(() -> elsewhere(position.lsn(), state.orElseThrow(), notes, null));
        }
        return anew(state, notes, null);
    }

    private Opening resume(LogPosition position, Map<String, String> notes) {
        Optional<Slot.State> state = claim();
        Optional<SlotNotes> saved = SlotNotes.read(notes);
        boolean wasStandby = saved.filter(SlotNotes::standby).isPresent();
        if (server.facts().standby()) {
            awaitStandby(position, state, wasStandby);
        }
        boolean restarted = saved.filter(
                        last -> !last.started().equals(server.facts().started()))
                .isPresent();
        Optional<Opening> forked = state.filter(now -> restarted && hasForked(position, now, wasStandby))
                .map(now -> afterFork(position, now, notes));
        return forked.or(() -> afterGap(position, state, notes)).orElseGet(() -> resume(position, notes, restarted));
    }

    private Optional<Slot.State> claim() {
        if (slot.state().filter(Slot.State::copy).isPresent()) {
            throw new Problem.Outage(
                    server + " is a standby, whose copy of the slot can be read once it is promoted.", null);
        }
        return slot.claim();
    }

    /** A standby that has only taken the primary's address for a while must not cost a copy of every table. */
    private void awaitStandby(LogPosition position, Optional<Slot.State> state, boolean wasStandby) {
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
    private boolean hasForked(LogPosition position, Slot.State state, boolean wasStandby) {
        boolean trusted = wasStandby && server.facts().standby() && position.committed() == null;
        if (trusted
                || state.confirmed().isAfter(position.lsn())
                || gap(new LogPosition(position.origin(), state.confirmed()), Optional.of(state))
                        .isPresent()) {
            return false;
        }
        // The transaction that a position lies within may be lost too, and with it a TRUNCATE that left no row to
        // suspect.
        return position.within() != null
                || (position.lsn().isAfter(state.confirmed())
                        && !slot.holds(position, reader.read().publications()));
    }

    private Opening afterFork(LogPosition position, Slot.State state, Map<String, String> notes) {
        return elsewhere(
                state.confirmed(),
                state,
                notes,
                new Change.Fork(
                        server + " may lack the commits up to " + position.lsn()
                                + ", as after a restore or a failover. Going back to " + state.confirmed() + ".",
                        earlier -> LogPosition.of(earlier).liesBefore(state.confirmed())));
    }

    /** Why the slot cannot send all that follows the position. */
    Optional<String> gap(LogPosition position, Optional<Slot.State> state) {
        Publications publications = reader.read().publications();
        Cells cluster = server.row(CLUSTER);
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

    private Optional<Opening> afterGap(LogPosition position, Optional<Slot.State> state, Map<String, String> notes) {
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
    private Opening anew(Optional<Slot.State> old, Map<String, String> notes, @Nullable String gap) {
        CatalogReader.Reading before = publish();
        old.ifPresent(state -> slot.drop());
        madeSlot.set(true);
        Lsn lsn = slot.create();
        CatalogReader.Reading now = reader.read();
        List<Table> tables = published(now).stream()
                .filter(table -> before.tables().containsKey(table.oid())
                        && table.published()
                                .equals(before.tables().get(table.oid()).published()))
                .toList();
        return begin(lsn, now, tables, table -> !table.equals(before.tables().get(table.oid())), notes, gap, null);
    }

    private Opening elsewhere(Lsn lsn, Slot.State state, Map<String, String> notes, Change.@Nullable Fork fork) {
        CatalogReader.Reading now = reader.read();
        Set<Long> recent = server.rows(RECENT.formatted(state.catalogXmin())).stream()
                .map(row -> row.number(0))
                .collect(toSet());
        Predicate<Table> altered = table -> table.published().coverage() != Coverage.EVERYTHING
                || table.parts().stream().anyMatch(part -> recent.contains(part.oid()))
                || table.attributes().stream()
                        .anyMatch(column ->
                                !Collections.disjoint(column.type().spelling().keySet(), recent));
        return begin(lsn, now, published(now), altered, notes, null, fork);
    }

    private Opening begin(
            Lsn lsn,
            CatalogReader.Reading now,
            List<Table> tables,
            Predicate<Table> altered,
            Map<String, String> notes,
            @Nullable String gap,
            Change.@Nullable Fork fork) {
        LogPosition position = new LogPosition(origin(now.publications()), lsn);
        Map<Long, String> counters = CatalogWatch.counters(server, tables);
        // A stale table is owed at the first mark, and that survives a crash just after the inventory.
        List<Known> known = tables.stream()
                .map(table -> new Known(
                        table,
                        altered.test(table) ? new Known.Cut(now.xids(), true) : null,
                        counters.getOrDefault(table.oid(), ""),
                        altered.test(table)))
                .toList();
        return opening(position, known, now, TableNotes.of(known, notes.keySet()), gap, fork);
    }

    private Opening resume(LogPosition position, Map<String, String> notes, boolean restarted) {
        CatalogReader.Reading now = reader.read();
        if (now.publications().own()) {
            publisher.create(now.publications());
        }
        Map<Boolean, List<Known>> included = TableNotes.read(notes).stream()
                .collect(Collectors.partitioningBy(
                        known -> settings.filter().includes(known.table().id())
                                && !known.table().replicated(settings.filter()).isEmpty()));
        List<String> erased = requireNonNull(included.get(false)).stream()
                .map(known -> TableNotes.key(known.table().oid()))
                .toList();
        List<Known> known = requireNonNull(included.get(true)).stream()
                .map(table -> restarted ? doubted(table, now) : table)
                .toList();
        return opening(position, known, now, TableNotes.of(restarted ? known : List.of(), erased), null, null);
    }

    /**
     * A look at the catalog runs ahead of the position, so it may have shown DDL and transaction ids that the server
     * has since lost.
     */
    private static Known doubted(Known known, CatalogReader.Reading now) {
        Known.Cut cut = known.cut();
        Table current = now.tables().get(known.table().oid());
        return new Known(
                known.table(),
                cut == null ? null : new Known.Cut(cut.before().and(now.xids()), cut.copied()),
                known.counter(),
                known.stale() || !known.table().equals(current));
    }

    private Opening opening(
            LogPosition position,
            List<Known> tables,
            CatalogReader.Reading now,
            Notes notes,
            @Nullable String gap,
            Change.@Nullable Fork fork) {
        List<TableShape> shapes = tables.stream()
                .map(known -> known.table().shape(settings.filter()))
                .toList();
        return new Opening(
                position,
                tables,
                now.publications(),
                now.xids(),
                new Change.Inventory(
                        shapes,
                        position.position(),
                        notes.and(SlotNotes.of(names, server))
                                .and(reader.exclusions().takeNotes()),
                        gap,
                        fork));
    }

    private CatalogReader.Reading publish() {
        CatalogReader.Reading reading = reader.read();
        if (reading.publications().own()) {
            publisher.create(reading.publications());
            reading = reader.read();
            publisher.arrange(reading.publications(), reading.tables().values());
        }
        return reader.read();
    }

    private List<Table> published(CatalogReader.Reading reading) {
        Set<Long> astray =
                publisher.astray(reading.publications(), reading.tables().values());
        return reading.tables().values().stream()
                .filter(table -> table.published().coverage() != Coverage.NOTHING && !astray.contains(table.oid()))
                .toList();
    }
}
