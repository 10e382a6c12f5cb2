package io.lockstep.source.mysql.schema;

import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.connection.MySqlQuote;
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
public final class SchemaHistory {
    private static final String TABLE = "table ";
    private static final String DATABASES = "databases";
    private static final String UNSETTLED = "unsettled";

    private final MySqlState notebook;
    private final LongSupplier endOfLog;
    private final Map<TableId, Provisional> provisional = new HashMap<>();
    private final Map<TableId, Long> suspects = new ConcurrentHashMap<>();
    private volatile MySqlSchema schema;
    private long nextConfirmation = Long.MAX_VALUE;

    /** @param owed whether a copy will bring the rows that lie before {@code until}, so that they can be passed over */
    private record Provisional(long until, boolean owed) {}

    record Databases(Map<String, String> collations) {}

    /** As the notebook has them. Places do not outlive a failover, so what was unsettled stays so up to today's end. */
    public SchemaHistory(MySqlState notebook, LongSupplier endOfLog) {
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
        notebook.read(UNSETTLED, TableId[].class).ifPresent(ids -> markProvisional(List.of(ids), false));
    }

    public MySqlSchema schema() {
        return schema;
    }

    /** From any thread. */
    public Optional<MySqlTable> table(TableId id) {
        return Optional.ofNullable(schema.tables().get(id));
    }

    /** Takes over definitions that hold at the feed's place. */
    public void adopt(MySqlSchema next) {
        for (TableId id : schema.tables().keySet()) {
            if (!next.tables().containsKey(id)) {
                notebook.erase(key(id));
                provisional.remove(id);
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
        saveProvisional();
    }

    /** Replaces the named tables by what the catalog has just said, which may be nothing. */
    public void assume(Collection<TableId> names, Map<TableId, MySqlTable> catalog, boolean owed) {
        Map<TableId, MySqlTable> tables = new HashMap<>(schema.tables());
        names.forEach(id -> tables.compute(id, (same, old) -> catalog.get(id)));
        adopt(new MySqlSchema(tables, schema.databases()));
        markProvisional(names.stream().filter(tables::containsKey).toList(), owed);
    }

    private void markProvisional(List<TableId> names, boolean owed) {
        long until = endOfLog.getAsLong();
        names.forEach(id -> provisional.put(id, new Provisional(until, owed)));
        nextConfirmation = Math.min(nextConfirmation, until);
        saveProvisional();
    }

    Set<TableId> provisional() {
        return Set.copyOf(provisional.keySet());
    }

    public boolean skipsRowsOf(TableId id) {
        Provisional state = provisional.get(id);
        return state != null && state.owed;
    }

    /** Whether reaching this place has settled any table. */
    public boolean confirmUpTo(long place) {
        if (place < nextConfirmation) {
            return false;
        }
        provisional.values().removeIf(state -> state.until <= place);
        nextConfirmation = provisional.values().stream()
                .mapToLong(Provisional::until)
                .min()
                .orElse(Long.MAX_VALUE);
        saveProvisional();
        return true;
    }

    /** From any thread: the table is not as it is known here, and the log up to its present end should tell why. */
    public void suspect(TableId id) {
        suspects.putIfAbsent(id, endOfLog.getAsLong());
    }

    /** The suspects that the log up to this place has not explained. */
    public List<TableId> takeSuspects(long place) {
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

    private void saveProvisional() {
        if (provisional.isEmpty()) {
            notebook.erase(UNSETTLED);
        } else {
            notebook.write(UNSETTLED, provisional.keySet());
        }
    }

    private static String key(TableId id) {
        return TABLE + MySqlQuote.table(id);
    }
}
