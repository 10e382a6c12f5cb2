package io.lockstep.source.mysql.schema;

import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.mysql.connection.MySqlQuote;
import io.lockstep.source.mysql.server.BinlogFiles;
import io.lockstep.source.mysql.server.BinlogPosition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The table definitions at the stream's position, kept in the source state. A definition that was read from the catalog
 * may be ahead of that position. It is provisional until the stream reaches what was then the binlog's end, having met
 * no DDL on the table.
 */
public final class SchemaHistory {
    private static final String TABLE = "table ";
    private static final String DATABASES = "databases";
    private static final String PROVISIONAL = "unsettled";

    private final MySqlState state;
    private final BinlogFiles binlogs;
    private final UnreadableTables unreadable;
    private final Map<TableId, Provisional> provisional = new HashMap<>();
    private final Map<TableId, Long> suspects = new ConcurrentHashMap<>();
    private final Map<TableId, List<String>> distrustedKeys = new ConcurrentHashMap<>();
    private volatile MySqlSchema schema;
    private @Nullable List<MySqlTable> myIsamTables;
    private long nextConfirmation = Long.MAX_VALUE;

    /** @param backfilled whether a backfill will bring the rows before {@code until}, so that they can be skipped */
    private record Provisional(long until, boolean backfilled) {}

    record Databases(Map<String, String> collations) {}

    /** Offsets do not outlive a failover, so saved provisional definitions stay so up to the binlog's current end. */
    public SchemaHistory(MySqlState state, BinlogFiles binlogs) {
        this.state = state;
        this.binlogs = binlogs;
        this.unreadable = new UnreadableTables(state);
        Map<TableId, MySqlTable> tables = new HashMap<>();
        for (String key : state.keys(TABLE)) {
            state.read(key, MySqlTable.class).ifPresent(table -> tables.put(table.id(), table));
        }
        Optional<Databases> databases = state.read(DATABASES, Databases.class);
        schema = new MySqlSchema(tables, databases.map(Databases::collations).orElse(Map.of()));
        state.read(PROVISIONAL, TableId[].class).ifPresent(ids -> markProvisional(List.of(ids), false));
    }

    public MySqlSchema schema() {
        return schema;
    }

    /** Safe on any thread. */
    public Map<TableId, MySqlTable> tables() {
        return schema.tables();
    }

    /** Asked for each new table map, so it is kept until the definitions change. */
    List<MySqlTable> myIsamTables() {
        if (myIsamTables == null) {
            myIsamTables = tables().values().stream()
                    .filter(table -> table.engine().equalsIgnoreCase("MyISAM"))
                    .toList();
        }
        return myIsamTables;
    }

    public UnreadableTables unreadable() {
        return unreadable;
    }

    /** The unreadable tables that have no definition. Safe on any thread. */
    public List<Change.HiddenTable> hidden() {
        return unreadable.list().stream()
                .filter(one -> !tables().containsKey(one.table()))
                .toList();
    }

    /** Why the table cannot be followed now, and the fix. Safe on any thread. */
    public Optional<String> failure(TableId id) {
        return unreadable.cause(id).or(() -> Optional.ofNullable(tables().get(id))
                .flatMap(RemoteEngines::failure));
    }

    /** Replaces the definitions by ones that hold at the stream's position. */
    public void adopt(MySqlSchema next) {
        for (TableId id : schema.tables().keySet()) {
            if (!next.tables().containsKey(id)) {
                state.erase(key(id));
                provisional.remove(id);
                suspects.remove(id);
                unreadable.remove(id);
            }
        }
        next.tables().forEach((id, table) -> {
            if (!schema.tables().containsKey(id)) {
                unreadable.remove(id);
            }
            if (!table.equals(schema.tables().get(id))) {
                state.write(key(id), table);
                suspects.remove(id);
            }
        });
        state.write(DATABASES, new Databases(new TreeMap<>(next.databases())));
        schema = next;
        myIsamTables = null;
        state.writeUnlessEmpty(PROVISIONAL, provisional.keySet());
    }

    /** At a stream's start: adds the catalog's definition of each table that has none. */
    public void assumeMissing(Map<TableId, MySqlTable> catalog, BinlogPosition start, boolean backfilled) {
        assume(catalog.keySet().stream().filter(id -> !tables().containsKey(id)).toList(), catalog, backfilled);
        confirmUpTo(start.place());
    }

    /** Replaces the named tables, provisionally, by the catalog's definitions. Those that it lacks are removed. */
    void assume(Collection<TableId> names, Map<TableId, MySqlTable> catalog, boolean backfilled) {
        Map<TableId, MySqlTable> tables = new HashMap<>(schema.tables());
        names.forEach(id -> tables.compute(id, (same, old) -> catalog.get(id)));
        adopt(new MySqlSchema(tables, schema.databases()));
        markProvisional(names.stream().filter(tables::containsKey).toList(), backfilled);
    }

    private void markProvisional(List<TableId> names, boolean backfilled) {
        long until = binlogs.end().place();
        names.forEach(id -> provisional.put(id, new Provisional(until, backfilled)));
        nextConfirmation = Math.min(nextConfirmation, until);
        state.writeUnlessEmpty(PROVISIONAL, provisional.keySet());
    }

    Set<TableId> provisional() {
        return Set.copyOf(provisional.keySet());
    }

    public boolean skipsRowsOf(TableId id) {
        return (provisional.containsKey(id) && provisional.get(id).backfilled)
                || failure(id).isPresent();
    }

    /** Confirms the provisional definitions that hold from this place on. Returns whether there were any. */
    public boolean confirmUpTo(long place) {
        if (place < nextConfirmation) {
            return false;
        }
        provisional.values().removeIf(definition -> definition.until <= place);
        nextConfirmation = provisional.values().stream()
                .mapToLong(Provisional::until)
                .min()
                .orElse(Long.MAX_VALUE);
        state.writeUnlessEmpty(PROVISIONAL, provisional.keySet());
        return true;
    }

    /** Safe on any thread. The table differs from its definition, which DDL still to be read should explain. */
    public void suspect(TableId id) {
        suspects.putIfAbsent(id, binlogs.end().place());
    }

    /** The suspect tables that no DDL up to this place has explained. */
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

    /** Safe on any thread. The table has a key whose text does not convert back from UTF-8. */
    public void distrustKey(TableSchema table) {
        distrustedKeys.put(table.id(), table.key());
    }

    /** The tables that still have such a key. */
    public List<MySqlTable> takeDistrustedKeys() {
        if (distrustedKeys.isEmpty()) {
            return List.of();
        }
        List<MySqlTable> due = new ArrayList<>();
        for (TableId id : List.copyOf(distrustedKeys.keySet())) {
            List<String> key = distrustedKeys.remove(id);
            Optional.ofNullable(tables().get(id))
                    .filter(table -> table.key().equals(key))
                    .ifPresent(due::add);
        }
        return due;
    }

    private static String key(TableId id) {
        return TABLE + MySqlQuote.table(id);
    }
}
