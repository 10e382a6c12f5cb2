package io.lockstep.source.mysql.schema;

import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.model.Change;
import io.lockstep.model.TableId;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The tables whose definitions are needed, but which the catalog hides for want of a grant. Their rows are dropped until
 * they can be read. It is kept in the source state, and may be asked from any thread.
 */
public final class UnreadableTables {
    private static final String KEY = "unreadable";

    private final MySqlState state;
    private final Map<TableId, UnreadableTable> causes = new ConcurrentHashMap<>();

    /** Saved as JSON in the source state, with the epoch milliseconds at which it was first met. */
    record UnreadableTable(TableId table, String cause, long since) {}

    UnreadableTables(MySqlState state) {
        this.state = state;
        state.read(KEY, UnreadableTable[].class).stream()
                .flatMap(Stream::of)
                .forEach(saved -> causes.put(saved.table, saved));
    }

    public Set<TableId> tables() {
        return Set.copyOf(causes.keySet());
    }

    List<Change.HiddenTable> list() {
        return causes.values().stream()
                .sorted(Comparator.comparing(UnreadableTable::table, MySqlSchema.BY_NAME))
                .map(one -> new Change.HiddenTable(one.table, one.cause, Instant.ofEpochMilli(one.since)))
                .toList();
    }

    Optional<String> cause(TableId table) {
        return Optional.ofNullable(causes.get(table)).map(UnreadableTable::cause);
    }

    void add(TableId table, String cause) {
        causes.putIfAbsent(table, new UnreadableTable(table, cause, System.currentTimeMillis()));
        save();
    }

    public void remove(TableId table) {
        if (causes.remove(table) != null) {
            save();
        }
    }

    private void save() {
        state.writeUnlessEmpty(KEY, List.copyOf(causes.values()));
    }
}
