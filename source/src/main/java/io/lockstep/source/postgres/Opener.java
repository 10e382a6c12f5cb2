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
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Decides where a feed begins, and makes the publications and the slot where it has to begin anew. */
final class Opener {
    private static final String CLUSTER = "SELECT system_identifier, pg_current_wal_lsn() FROM pg_control_system()";

    /** Relations whose definition or publication was written by a transaction that the slot has not yet let go of. */
    private static final String RECENT = """
            SELECT relation FROM (SELECT oid, xmin FROM pg_class UNION ALL SELECT attrelid, xmin FROM pg_attribute
                UNION ALL SELECT prrelid, xmin FROM pg_publication_rel UNION ALL SELECT oid, xmin FROM pg_enum
                UNION ALL SELECT t.oid, a.xmin FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid) r (relation, written)
            WHERE relation >= 16384 AND age(written) BETWEEN 0 AND age('%d'::xid) GROUP BY 1""";

    private final Settings settings;
    private final Server server;
    private final Slot slot;
    private final CatalogReader reader;
    private final Publisher publisher;

    Opener(Settings settings, Server server, Slot slot, CatalogReader reader, Publisher publisher) {
        this.settings = settings;
        this.server = server;
        this.slot = slot;
        this.reader = reader;
        this.publisher = publisher;
    }

    Opening open(Start start) {
        Optional<Slot.State> state = slot.claim();
        if (start instanceof Start.Resume resume) {
            LogPosition position = LogPosition.of(resume.position());
            return afterGap(position, state, resume.notes()).orElseGet(() -> resume(position, resume.notes()));
        }
        if (start instanceof Start.Elsewhere elsewhere) {
            LogPosition position = LogPosition.of(elsewhere.position());
            return afterGap(position, state, elsewhere.notes())
                    .orElseGet(() -> elsewhere(position, state.orElseThrow(), elsewhere.notes()));
        }
        return anew(state, Map.of(), null);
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
                    "The publication or the cluster at " + settings.source() + " has been dropped or replaced");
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
        Lsn lsn = slot.create();
        CatalogReader.Reading now = reader.read();
        List<Table> tables = published(now).stream()
                .filter(table -> before.tables().containsKey(table.oid())
                        && table.published()
                                .equals(before.tables().get(table.oid()).published()))
                .toList();
        return begin(lsn, now, tables, table -> !table.equals(before.tables().get(table.oid())), notes, gap);
    }

    private Opening elsewhere(LogPosition position, Slot.State state, Map<String, String> notes) {
        CatalogReader.Reading now = reader.read();
        Set<Long> recent = server.rows(RECENT.formatted(state.catalogXmin())).stream()
                .map(row -> row.number(0))
                .collect(toSet());
        Predicate<Table> altered = table -> table.published().coverage() != Coverage.EVERYTHING
                || table.parts().stream().anyMatch(part -> recent.contains(part.oid()))
                || table.attributes().stream()
                        .anyMatch(column ->
                                !Collections.disjoint(column.type().spelling().keySet(), recent));
        return begin(position.lsn(), now, published(now), altered, notes, null);
    }

    private Opening begin(
            Lsn lsn,
            CatalogReader.Reading now,
            List<Table> tables,
            Predicate<Table> altered,
            Map<String, String> notes,
            @Nullable String gap) {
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
        return opening(position, known, now, TableNotes.of(known, notes.keySet()), gap);
    }

    private Opening resume(LogPosition position, Map<String, String> notes) {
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
        return opening(position, requireNonNull(included.get(true)), now, TableNotes.of(List.of(), erased), null);
    }

    private Opening opening(
            LogPosition position, List<Known> tables, CatalogReader.Reading now, Notes notes, @Nullable String gap) {
        List<TableShape> shapes = tables.stream()
                .map(known -> known.table().shape(settings.filter()))
                .toList();
        return new Opening(
                position,
                tables,
                now.publications(),
                now.xids(),
                new Change.Inventory(shapes, position.position(), notes, gap));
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
