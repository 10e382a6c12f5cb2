package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps an excluded table or column out after a rename, for as long as the configuration excludes the name that it had. */
public final class PostgresExclusions {
    private static final String PREFIX = "excluded/";
    private static final Logger LOG = LoggerFactory.getLogger(PostgresExclusions.class);

    private final TableFilter filter;
    private Map<Long, Entry> entries = new HashMap<>();
    private Map<Long, Entry> saved = Map.of();
    private Map<Long, Entry> seen = new HashMap<>();
    private Map<TableId, Entry> dropped = Map.of();
    private Set<TableId> replicated = Set.of();

    /**
     * @param id the table's name when it was last seen
     * @param table the name under which the whole relation was excluded
     * @param dropped whether it now stands for the next table of that name, which a restored dump gives the same data
     */
    record Entry(TableId id, @Nullable TableId table, List<Excluded> columns, boolean dropped) {}

    /**
     * @param number zero where only the name counts: in a partition, whose numbers are its own, and after a drop
     * @param name the one that it has now
     */
    record Excluded(int number, String name, TableId asTable, String asColumn) {}

    PostgresExclusions(TableFilter filter, Map<String, String> notes) {
        this.filter = filter;
        notes.forEach((key, note) -> {
            if (key.startsWith(PREFIX)) {
                entries.put(Long.valueOf(key.substring(PREFIX.length())), PostgresState.parse(key, note, Entry.class));
            }
        });
        saved = Map.copyOf(entries);
        indexDropped();
        List<PostgresTable> known =
                PostgresState.read(notes).stream().map(TrackedTable::table).toList();
        seen = entries;
        known.forEach(table -> table.attributes()
                .forEach(column -> hides(List.of(table.oid()), table.id(), column.number(), column.name())));
        replicated = known.stream().map(PostgresTable::id).collect(toSet());
        seen = new HashMap<>();
    }

    /** @param relations the table, and then its partitions, which may be detached one day */
    synchronized boolean hides(List<Long> relations, TableId id) {
        TableId was = known(relations.get(0), id).table();
        // One that takes the place of a replicated table is that table's next version.
        boolean renamed = was != null && !replicated.contains(id) && filter.staysExcluded(was, id);
        TableId as = renamed ? was : filter.excludes(id) ? id : null;
        if (renamed && filter.includes(id)) {
            LOG.warn("{} is not replicated, since it was excluded as {}.", id, was);
        }
        if (as != null) {
            relations.forEach(
                    oid -> seen.put(oid, new Entry(id, as, known(oid, id).columns(), false)));
        } else if (!filter.includes(id)) {
            relations.stream()
                    .filter(entries::containsKey)
                    .forEach(oid ->
                            seen.put(oid, new Entry(id, null, known(oid, id).columns(), false)));
        }
        return as != null;
    }

    /** Whether a column stays out that its present name would let in. */
    synchronized boolean hides(List<Long> relations, TableId id, int number, String name) {
        Optional<Excluded> before = known(relations.get(0), id).columns().stream()
                .filter(column -> column.number() == number
                        || (column.number() == 0 && column.name().equals(name)))
                .filter(column -> filter.excludes(column.asTable(), column.asColumn()))
                .findFirst();
        if (before.isPresent() || filter.excludes(id, name)) {
            Excluded as = before.orElse(new Excluded(number, name, id, name));
            for (long oid : relations) {
                Excluded now = new Excluded(oid == relations.get(0) ? number : 0, name, as.asTable(), as.asColumn());
                seen.put(
                        oid,
                        new Entry(
                                id,
                                null,
                                Stream.concat(
                                                Stream.ofNullable(seen.get(oid))
                                                        .flatMap(entry -> entry.columns().stream()),
                                                Stream.of(now))
                                        .distinct()
                                        .toList(),
                                false));
            }
        }
        return before.isPresent() && filter.includes(id, name);
    }

    /** Ends a look at the whole catalog. */
    synchronized void endRead(Collection<PostgresTable> tables) {
        Set<TableId> names = seen.values().stream().map(Entry::id).collect(toCollection(HashSet::new));
        entries.forEach((oid, entry) -> {
            if (!seen.containsKey(oid) && hidesMore(entry) && names.add(entry.id())) {
                seen.put(
                        oid,
                        new Entry(
                                entry.id(),
                                entry.table(),
                                entry.columns().stream()
                                        .map(column ->
                                                new Excluded(0, column.name(), column.asTable(), column.asColumn()))
                                        .toList(),
                                true));
            }
        });
        entries = seen;
        indexDropped();
        seen = new HashMap<>();
        replicated = tables.stream().map(PostgresTable::id).collect(toSet());
    }

    public synchronized boolean hasEdits() {
        return !entries.equals(saved);
    }

    /** The edits since the last call. */
    public synchronized SourceState takeEdits() {
        Map<String, String> written = entries.entrySet().stream()
                .filter(entry -> !entry.getValue().equals(saved.get(entry.getKey())))
                .collect(toMap(entry -> PREFIX + entry.getKey(), entry -> PostgresState.print(entry.getValue())));
        Set<String> erased = saved.keySet().stream()
                .filter(oid -> !entries.containsKey(oid))
                .map(oid -> PREFIX + oid)
                .collect(toSet());
        saved = entries;
        return new SourceState(written, erased);
    }
    /** Whether it keeps something out that the configuration alone would not. */
    private boolean hidesMore(Entry entry) {
        TableId as = entry.table();
        return (as != null && filter.excludes(as) && !filter.excludes(entry.id()))
                || entry.columns().stream()
                        .anyMatch(column -> filter.excludes(column.asTable(), column.asColumn())
                                && !filter.excludes(entry.id(), column.name()));
    }

    private void indexDropped() {
        dropped = entries.values().stream()
                .filter(Entry::dropped)
                .collect(toMap(Entry::id, entry -> entry, (one, other) -> one));
    }

    private Entry known(long oid, TableId id) {
        return entries.getOrDefault(oid, dropped.getOrDefault(id, new Entry(id, null, List.of(), false)));
    }
}
