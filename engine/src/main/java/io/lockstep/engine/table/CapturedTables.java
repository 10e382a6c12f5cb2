package io.lockstep.engine.table;

import io.lockstep.engine.backfill.Backfill;
import io.lockstep.engine.status.Status;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.DroppedTable;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.TableState;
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

/** The replicated tables, by source name, and the cascades between them. */
public final class CapturedTables {
    private final Map<TableId, CapturedTable> tables = new LinkedHashMap<>();
    private final Map<TableId, TableState> saved = new HashMap<>();
    private final Map<TableId, CapturedTable> byReplica = new HashMap<>();
    private final Map<TableId, List<CascadeEdge>> links = new HashMap<>();

    private final Map<TableId, DroppedTable> dropped = new HashMap<>();
    private final Set<TableId> droppedEdits = new HashSet<>();

    public CapturedTables(List<TableState> states, List<DroppedTable> droppedTables) {
        droppedTables.forEach(table -> dropped.put(table.definition().name(), table));
        states.stream()
                .sorted(Comparator.comparing(state -> state.schema().id().toString()))
                .forEach(state -> {
                    add(new CapturedTable(state));
                    saved.put(state.schema().id(), state);
                });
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
            throw new IllegalStateException("The feed delivered a change to " + id + ", but never its shape");
        }
        return table;
    }

    /** The tables that an operator names, by either side's name; all of them if none is named. */
    public List<CapturedTable> named(List<String> names) {
        return names.isEmpty()
                ? List.copyOf(all())
                : names.stream().map(this::named).distinct().toList();
    }

    public void add(CapturedTable table) {
        CapturedTable other = byReplica.putIfAbsent(table.replica(), table);
        if (other != null) {
            throw new Problem.Halt(other.id() + " and " + table.id() + " would both be " + table.replica()
                    + " in ClickHouse. Exclude one of them, or give it another name there.");
        }
        tables.put(table.id(), table);
    }

    public boolean writesTo(TableId replica) {
        return byReplica.containsKey(replica);
    }

    public void remove(CapturedTable table) {
        tables.remove(table.id());
        byReplica.remove(table.replica());
    }

    /** Keeps it until another table has its replica's name. */
    public void remember(DroppedTable table) {
        dropped.put(table.definition().name(), table);
        droppedEdits.add(table.definition().name());
    }

    public Optional<DroppedTable> predecessorOf(CapturedTable table) {
        return Optional.ofNullable(dropped.get(table.replica()));
    }

    /** To be called after shapes have changed. */
    public void relink() {
        links.clear();
        for (CapturedTable child : all()) {
            for (ForeignKey key : child.shape().foreignKeys()) {
                links.computeIfAbsent(key.parent(), none -> new ArrayList<>()).add(new CascadeEdge(child, key));
            }
        }
    }

    public List<CascadeEdge> children(CapturedTable parent) {
        return links.getOrDefault(parent.id(), List.of());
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

    /** Adds what has changed since the last call to a batch that saves a position past {@code mark}. */
    public void writeTo(OffsetStore.Batch batch, long mark, LongSupplier nextVersion) {
        for (TableId gone :
                saved.keySet().stream().filter(id -> !tables.containsKey(id)).toList()) {
            saved.remove(gone);
            batch.forget(gone);
        }
        for (TableId name : List.copyOf(dropped.keySet())) {
            if (byReplica.containsKey(name) && byReplica.get(name).bound()) {
                dropped.remove(name);
                droppedEdits.add(name);
            }
        }
        droppedEdits.forEach(name -> batch.dropped(name, dropped.get(name)));
        droppedEdits.clear();
        for (CapturedTable table : all()) {
            TableState state = table.state(mark, nextVersion);
            if (!state.equals(saved.put(table.id(), state))) {
                batch.table(state);
            }
        }
    }

    public List<Status.TableStatus> report() {
        return all().stream().map(CapturedTables::report).toList();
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
            throw new Problem.Refusal((found.isEmpty() ? "No" : "More than one") + " replicated table is named " + name
                    + ". Name it as the status does, with its database or schema.");
        }
        return found.get(0);
    }

    private static Status.TableStatus report(CapturedTable table) {
        List<Status.BackfillStatus> owed = new ArrayList<>();
        for (BackfillRequest debt : table.debts().list()) {
            Backfill copy = owed.isEmpty() ? table.copy() : null;
            long done = debt.progress() == null ? 0 : debt.progress().rows();
            owed.add(
                    copy == null
                            ? new Status.BackfillStatus(debt.reason(), false, done, 0)
                            : new Status.BackfillStatus(debt.reason(), true, copy.rowsRead(), copy.rowsEstimated()));
        }
        TableState.LastVerification last = table.verification();
        Status.Verified verified = last == null
                ? null
                : new Status.Verified(
                        Instant.ofEpochMilli(last.epochMillis()), last.rows(), last.differences(), last.undecided());
        return new Status.TableStatus(table.id(), table.replica(), table.shape().names(), 0, owed, verified);
    }
}
