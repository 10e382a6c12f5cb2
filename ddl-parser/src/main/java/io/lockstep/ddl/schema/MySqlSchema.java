package io.lockstep.ddl.schema;

import io.lockstep.model.TableId;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The table definitions at one position in the binlog.
 *
 * @param tables the replicated tables
 * @param databases the default collation of every database, by its name
 */
public record MySqlSchema(Map<TableId, MySqlTable> tables, Map<String, String> databases) {
    public static final Comparator<TableId> BY_NAME =
            Comparator.comparing(TableId::namespace).thenComparing(TableId::name);

    public MySqlSchema {
        tables = Map.copyOf(tables);
        databases = Map.copyOf(databases);
    }

    /** With a definition that was read from the catalog. */
    public MySqlSchema with(MySqlTable table) {
        Map<TableId, MySqlTable> more = new HashMap<>(tables);
        more.put(table.id(), table);
        return new MySqlSchema(more, databases);
    }

    public MySqlSchema without(Predicate<TableId> removed) {
        Map<TableId, MySqlTable> rest = new HashMap<>(tables);
        rest.keySet().removeIf(removed);
        return new MySqlSchema(rest, databases);
    }
}
