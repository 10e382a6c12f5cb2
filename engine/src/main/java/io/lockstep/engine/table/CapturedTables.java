package io.lockstep.engine.table;

import static java.util.stream.Collectors.groupingBy;

import io.lockstep.config.Settings;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.shaping.ShardNames;
import io.lockstep.engine.status.Status;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.DroppedTable;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.TableState;
import io.lockstep.store.TableState.FormerName;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The replicated tables by source name, the foreign keys between them, and what is remembered of dropped ones. */
public final class CapturedTables {
    private final Settings settings;
    private final Map<TableId, CapturedTable> tables = new LinkedHashMap<>();
    private final Map<TableId, TableState> saved = new HashMap<>();
    private final Map<TableId, List<CapturedTable>> byReplica = new HashMap<>();
    private final Map<TableId, DroppedTable> dropped = new HashMap<>();
    private final Set<TableId> droppedEdits = new HashSet<>();
    private final Map<CapturedTable, List<FormerName>> formerNames = new HashMap<>();
    private List<Change.HiddenTable> hidden = List.of();

    /** By parent; null once a table has changed, until they are needed again. */
    private @Nullable Map<TableId, List<CascadeEdge>> edges;

    public CapturedTables(Settings settings, List<TableState> states, List<DroppedTable> droppedTables) {
        this.settings = settings;
        droppedTables.forEach(table -> dropped.put(table.definition().name(), table));
        states.stream()
                .sorted(Comparator.comparing(state -> state.schema().id().toString()))
                .forEach(state -> saved.put(add(state).id(), state));
    }

    public Collection<CapturedTable> all() {
        return tables.values();
    }

    public Optional<CapturedTable> find(TableId id) {
        return Optional.ofNullable(tables.get(id));
    }

    public CapturedTable get(TableId id) {
        CapturedTable table = tables.get(id);
        if (table == null) {
            throw new IllegalStateException("The stream delivered a change to " + id + ", but never its schema");
        }
        return table;
    }

    /** False once it is dropped, even if another table has taken its name. */
    public boolean contains(CapturedTable table) {
        return table.equals(tables.get(table.id()));
    }

    /** The tables that an operator names, by either side's name; all of them if none is named. */
    public List<CapturedTable> named(List<String> names) {
        return names.isEmpty()
                ? List.copyOf(all())
                : names.stream()
                        .flatMap(name -> shardsOrTable(name).stream())
                        .distinct()
                        .toList();
    }

    /** A merged table stands for this pipeline's shards of it. */
    private List<CapturedTable> shardsOrTable(String name) {
        List<CapturedTable> shards = settings.shaping().mergedTables().stream()
                .filter(merged -> merged.toString().equals(name))
                .map(ShardNames::new)
                .flatMap(merged -> all().stream().filter(table -> merged.isShard(table.replica())))
                .toList();
        return shards.isEmpty() ? List.of(named(name)) : shards;
    }

    /** Those that should be replicated, but have no schema yet. They count as set aside. */
    public List<Change.HiddenTable> hidden() {
        return hidden;
    }

    /** Returns those that are new. */
    public List<Change.HiddenTable> hide(List<Change.HiddenTable> all) {
        List<Change.HiddenTable> added =
                all.stream().filter(table -> !hidden.contains(table)).toList();
        hidden = all;
        return added;
    }

    /** Throws a refusal if an operator's name is that of a hidden table. */
    public void requireUnhidden(String name) {
        for (Change.HiddenTable one : hidden) {
            if (one.table().toString().equals(name) || one.table().name().equals(name)) {
                throw Isolation.refusal(one.table(), one.cause());
            }
        }
    }

    public boolean writesTo(TableId replica) {
        return byReplica.containsKey(replica);
    }

    /** Throws a halt if another table than this one wants the replica's name. */
    public void requireUnshared(TableId table, TableId replica) {
        for (CapturedTable other : byReplica.getOrDefault(replica, List.of())) {
            if (!other.id().equals(table)) {
                throw new Problem.Halt(other.id() + " and " + table + " would both be " + replica
                        + " in ClickHouse. Exclude one of them, or give it another name there.");
            }
        }
    }

    /** ClickHouse has acknowledged the stream's rows up to this moment. */
    public void caughtUpTo(Instant moment) {
        all().forEach(table ->
                table.health().caughtUpTo(moment, table.backfillRequests().size()));
    }

    public CapturedTable create(TableSchema schema, TableId replica) {
        CapturedTable table = add(
                new TableState(schema, replica, null, null, false, List.of(), null, 0, null, null, null, List.of()));
        table.markRewritten();
        return table;
    }

    public void alter(CapturedTable table, SchemaChange.Alter change) {
        table.alter(change, WriteMode.of(change.schema(), settings));
        edges = null;
    }

    /** Its old names are remembered, with {@code version} as their {@link FormerName#until}. */
    public void rename(CapturedTable table, TableId source, TableId replica, long version) {
        addFormerName(table, new FormerName(table.id(), table.replica(), version));
        unindex(table);
        table.rename(source, replica);
        index(table);
    }

    public List<FormerName> formerNames(CapturedTable table) {
        return formerNames.getOrDefault(table, List.of());
    }

    private void addFormerName(CapturedTable table, FormerName name) {
        Stream<FormerName> others = formerNames(table).stream()
                .filter(old -> old.until() > name.until()
                        || !name.equals(new FormerName(old.source(), old.replica(), name.until())));
        formerNames.put(table, Stream.concat(others, Stream.of(name)).distinct().toList());
    }

    /** The source has dropped it. What is left of a working table holds the values of its original. */
    public void drop(CapturedTable table, long version) {
        remove(table);
        TableFilter.withOriginals(table.id())
                .flatMap(id -> find(id).stream())
                .forEach(original -> addFormerName(original, new FormerName(table.id(), table.replica(), version)));
    }

    public void remove(CapturedTable table) {
        unindex(table);
        formerNames.remove(table);
    }

    private void unindex(CapturedTable table) {
        tables.remove(table.id());
        List<CapturedTable> named = byReplica.getOrDefault(table.replica(), new ArrayList<>());
        named.remove(table);
        if (named.isEmpty()) {
            byReplica.remove(table.replica());
        }
        edges = null;
    }

    /** Keeps it until another table has its replica's name. */
    public void remember(DroppedTable table) {
        dropped.put(table.definition().name(), table);
        droppedEdits.add(table.definition().name());
    }

    public Optional<DroppedTable> predecessorOf(CapturedTable table) {
        return Optional.ofNullable(dropped.get(table.replica()));
    }

    public List<CascadeEdge> children(CapturedTable parent) {
        if (edges == null) {
            edges = all().stream()
                    .flatMap(child -> child.schema().foreignKeys().stream().map(key -> new CascadeEdge(child, key)))
                    .collect(groupingBy(edge -> edge.key().parent()));
        }
        return edges.getOrDefault(parent.id(), List.of());
    }

    /** Includes the table itself only if it refers to itself. */
    public Set<CapturedTable> descendants(CapturedTable ancestor) {
        Set<CapturedTable> found = new LinkedHashSet<>();
        Deque<CapturedTable> open = new ArrayDeque<>(List.of(ancestor));
        while (!open.isEmpty()) {
            children(open.remove()).stream()
                    .map(CascadeEdge::child)
                    .filter(found::add)
                    .forEach(open::add);
        }
        return found;
    }

    /** Has every table copied whole that a cascade from this one can reach. */
    public void backfillDescendants(CapturedTable ancestor, String reason) {
        descendants(ancestor).forEach(child -> child.requestRecurringBackfill(reason, new BackfillRequest.Whole()));
    }

    /** Adds what has changed since the last call to a batch that saves a position past {@code watermark}. */
    public void writeTo(OffsetStore.Batch batch, long watermark, LongSupplier nextVersion) {
        saved.keySet().stream().filter(id -> !tables.containsKey(id)).forEach(batch::forget);
        saved.keySet().retainAll(tables.keySet());
        for (TableId name : List.copyOf(dropped.keySet())) {
            if (byReplica.getOrDefault(name, List.of()).stream().anyMatch(CapturedTable::bound)) {
                dropped.remove(name);
                droppedEdits.add(name);
            }
        }
        droppedEdits.forEach(name -> batch.dropped(name, dropped.get(name)));
        droppedEdits.clear();
        for (CapturedTable table : all()) {
            TableState state = table.state(
                    watermark, nextVersion, settings.policies().wholeBackfillSuffices(), formerNames(table));
            if (!state.equals(saved.put(table.id(), state))) {
                batch.table(state);
            }
        }
    }

    public List<Status.TableStatus> status() {
        return Stream.concat(
                        all().stream().map(CapturedTable::status),
                        hidden.stream().map(this::status))
                .toList();
    }

    private Status.TableStatus status(Change.HiddenTable one) {
        return new Status.TableStatus(
                one.table(),
                settings.naming().replicaOf(one.table()),
                List.of(),
                Status.Activity.NONE,
                List.of(new Status.BackfillStatus("first copy", false, 0, 0)),
                null,
                new TableFault(TableFault.Kind.DENIED, one.cause()),
                one.since());
    }

    private CapturedTable add(TableState state) {
        CapturedTable table = new CapturedTable(state, WriteMode.of(state.schema(), settings));
        formerNames.put(table, state.formerNames());
        index(table);
        return table;
    }

    private void index(CapturedTable table) {
        byReplica.computeIfAbsent(table.replica(), none -> new ArrayList<>()).add(table);
        tables.put(table.id(), table);
        edges = null;
    }

    private CapturedTable named(String name) {
        List<CapturedTable> found = all().stream()
                .filter(table -> table.id().toString().equals(name))
                .toList();
        if (found.isEmpty()) {
            found = all().stream()
                    .filter(table -> table.replica().toString().equals(name)
                            || table.id().name().equals(name))
                    .toList();
        }
        if (found.size() != 1) {
            requireUnhidden(name);
            throw new Problem.Refusal((found.isEmpty() ? "No" : "More than one") + " replicated table is named " + name
                    + ". Name it as the status does, with its database or schema.");
        }
        return found.get(0);
    }
}
