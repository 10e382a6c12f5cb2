package io.lockstep.source.mysql;

import io.lockstep.ddl.MySqlSchema;
import io.lockstep.ddl.MySqlTable;
import io.lockstep.model.TableId;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * The tables' definitions at the feed's place in the log. One that was read from the catalog may be from the future: it
 * is unsettled until the feed has passed the place where the log ended then, with no DDL on the table on the way.
 */
final class Definitions {
    private static final String TABLE = "table ";
    private static final String DATABASES = "databases";
    private static final String UNSETTLED = "unsettled";

    private final Notebook notebook;
    private final LongSupplier endOfLog;
    private final Map<TableId, Unsettled> unsettled = new HashMap<>();
    private final Map<TableId, Long> suspects = new ConcurrentHashMap<>();
    private volatile MySqlSchema schema;
    private long nextSettling = Long.MAX_VALUE;

    /** @param owed whether a copy will bring the rows that lie before {@code until}, so that they can be passed over */
    private record Unsettled(long until, boolean owed) {}

    record Databases(Map<String, String> collations) {}

    /** As the notebook has them. Places do not outlive a failover, so what was unsettled stays so up to today's end. */
    Definitions(Notebook notebook, LongSupplier endOfLog) {
        this.notebook = notebook;
        this.endOfLog = endOfLog;
        Map<TableId, MySqlTable> tables = new HashMap<>();
        for (String key : notebook.keys(TABLE)) {
            notebook.read(key, MySqlTable.class).ifPresent(table -> tables.put(table.id(), table));
        }
        schema = new MySqlSchema(
                tables,
                notebook.read(DATABASES, Databases.class)
                        .map(Databases::collations)
                        .orElse(Map.of()));
        notebook.read(UNSETTLED, TableId[].class).ifPresent(ids -> unsettle(List.of(ids), false));
    }

    MySqlSchema schema() {
        return schema;
    }

    /** From any thread. */
    Optional<MySqlTable> table(TableId id) {
        return Optional.ofNullable(schema.tables().get(id));
    }

    /** Takes over definitions that hold at the feed's place. */
    void adopt(MySqlSchema next) {
        for (TableId id : schema.tables().keySet()) {
            if (!next.tables().containsKey(id)) {
                notebook.erase(key(id));
                unsettled.remove(id);
                suspects.remove(id);
            }
        }
        next.tables().forEach((id, table) -> {
            if (!table.equals(schema.tables().get(id))) {
                notebook.write(key(id), table);
                suspects.remove(id);
            }
        });
        notebook.write(DATABASES, new Databases(new TreeMap<>(next.databases())));
        schema = next;
        noteUnsettled();
    }

    /** Replaces the named tables by what the catalog has just said, which may be nothing. */
    void presume(Collection<TableId> names, Map<TableId, MySqlTable> catalog, boolean owed) {
        Map<TableId, MySqlTable> tables = new HashMap<>(schema.tables());
        names.forEach(id -> tables.compute(id, (same, old) -> catalog.get(id)));
        adopt(new MySqlSchema(tables, schema.databases()));
        unsettle(names.stream().filter(tables::containsKey).toList(), owed);
    }

    private void unsettle(List<TableId> names, boolean owed) {
        long until = endOfLog.getAsLong();
        names.forEach(id -> unsettled.put(id, new Unsettled(until, owed)));
        nextSettling = Math.min(nextSettling, until);
        noteUnsettled();
    }

    Set<TableId> unsettled() {
        return Set.copyOf(unsettled.keySet());
    }

    boolean passesOver(TableId id) {
        Unsettled state = unsettled.get(id);
        return state != null && state.owed;
    }

    /** Whether reaching this place has settled any table. */
    boolean settle(long place) {
        if (place < nextSettling) {
            return false;
        }
        unsettled.values().removeIf(state -> state.until <= place);
        nextSettling =
                unsettled.values().stream().mapToLong(Unsettled::until).min().orElse(Long.MAX_VALUE);
        noteUnsettled();
        return true;
    }

    /** From any thread: the table is not as it is known here, and the log up to its present end should tell why. */
    void suspect(TableId id) {
        suspects.putIfAbsent(id, endOfLog.getAsLong());
    }

    /** The suspects that the log up to this place has not explained. */
    List<TableId> takeSuspects(long place) {
        if (suspects.isEmpty()) {
            return List.of();
        }
        List<TableId> due = suspects.entrySet().stream()
                .filter(suspect -> suspect.getValue() <= place)
                .map(Map.Entry::getKey)
                .toList();
        due.forEach(suspects::remove);
        return due;
    }

    private void noteUnsettled() {
        if (unsettled.isEmpty()) {
            notebook.erase(UNSETTLED);
        } else {
            notebook.write(UNSETTLED, unsettled.keySet());
        }
    }

    private static String key(TableId id) {
        return TABLE + SqlText.table(id);
    }
}
