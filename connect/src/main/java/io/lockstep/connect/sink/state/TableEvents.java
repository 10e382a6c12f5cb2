package io.lockstep.connect.sink.state;

import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.LogPlace;
import io.lockstep.connect.sink.envelope.TableAction;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The events that one run knows. One thread calls it, apart from {@link #fence}. */
public final class TableEvents {
    private final SinkState state;
    private final TreeMap<Long, TableEvent> byNumber = new TreeMap<>();

    /** For each table that the run has asked about, the events that touch it, by version. */
    private final Map<CapturedName, List<TableEvent>> byTable = new ConcurrentHashMap<>();

    private volatile long known;

    public TableEvents(SinkState state) {
        this.state = state;
        refresh();
    }

    /**
     * Throws {@link StaleRun} if there is a new event for a table that this run has asked about. It runs between the time
     * stamp of an insert and its sending, so an event either stops the insert here or has ClickHouse refuse it as late.
     */
    public void fence() {
        since(known).forEach(this::refuseIfUsed);
    }

    /** The same, and learns of the other new events and of the progress of those that were not done. */
    public void refresh() {
        long settled = unfinished().stream()
                .mapToLong(event -> event.number() - 1)
                .min()
                .orElse(known);
        List<TableEvent> events = since(settled);
        events.stream().filter(event -> event.number() > known).forEach(this::refuseIfUsed);
        events.forEach(event -> byNumber.put(event.number(), event));
        known = byNumber.isEmpty() ? 0 : byNumber.lastKey();
    }

    public List<TableEvent> unfinished() {
        return byNumber.values().stream().filter(event -> !event.done()).toList();
    }

    public boolean has(String id) {
        return byNumber.values().stream().anyMatch(event -> event.id().equals(id));
    }

    /** Saves a new event. The caller holds the lock, has refreshed under it, and has no insert on its way. */
    public TableEvent add(String id, TableAction action, long version, LogPlace place) {
        TableEvent event = new TableEvent(known + 1, id, action, version, place, null, "", 1);
        save(event);
        known = event.number();
        byTable.replaceAll((table, events) -> action.touches(table) ? touching(table) : events);
        return event;
    }

    public void save(TableEvent event) {
        state.save(SinkState.Kind.EVENT, List.of(new SinkState.Item("", event.number(), event.revision(), event)));
        byNumber.put(event.number(), event);
    }

    /** The events that touch a table, by version. From now on a new one makes the run stale. */
    public List<TableEvent> of(CapturedName table) {
        List<TableEvent> events = byTable.get(table);
        return events == null ? byTable.computeIfAbsent(table, this::touching) : events;
    }

    /** Follows a change of this table, at this place and version, through the events that came after it. */
    public Route route(CapturedName table, LogPlace place, long version) {
        List<TableEvent> events = of(table);
        int next = events.size();
        while (next > 0 && events.get(next - 1).follows(place, version)) {
            next--;
        }
        long lowest = next == 0 ? 0 : events.get(next - 1).version() + PartitionState.STEP;
        if (next == events.size()) {
            return new Route(table, List.of(), lowest, Long.MAX_VALUE);
        }
        long first = events.get(next).version();
        List<TableEvent> columnChanges = new ArrayList<>();
        return new Route(follow(table, first, columnChanges), columnChanges, lowest, first - PartitionState.STEP);
    }

    /** The name that a table's rows have after the events from this version on; null if they are gone. */
    public @Nullable CapturedName follow(CapturedName table, long from, List<TableEvent> columnChanges) {
        for (TableEvent event : of(table)) {
            if (event.version() >= from && event.action().table().covers(table)) {
                switch (event.action().kind()) {
                    case TRUNCATE, DROP -> {
                        return null;
                    }
                    case RENAME -> {
                        return follow(event.action().to(), event.version() + 1, columnChanges);
                    }
                    case COLUMNS -> columnChanges.add(event);
                    case UNLOGGED, REBUILD -> {}
                }
            }
        }
        return table;
    }

    /** A rebuild has no place among the rows. */
    private List<TableEvent> touching(CapturedName table) {
        return byNumber.values().stream()
                .filter(event -> event.action().touches(table) && event.action().kind() != TableAction.Kind.REBUILD)
                .sorted(Comparator.comparingLong(TableEvent::version))
                .toList();
    }

    private List<TableEvent> since(long number) {
        return state.load(SinkState.Kind.EVENT, "key = '' AND number > " + number, TableEvent.class);
    }

    private void refuseIfUsed(TableEvent event) {
        if (byTable.keySet().stream().anyMatch(event.action()::touches)) {
            throw new StaleRun(event);
        }
    }
}
