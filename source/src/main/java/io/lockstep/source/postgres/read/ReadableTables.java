package io.lockstep.source.postgres.read;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.wal.Lsn;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Maps the schema that the engine asks to read to its table. The engine lags behind the change stream, so a replaced
 * definition is kept until a position after its replacement has been saved.
 */
public final class ReadableTables {
    private final TableFilter filter;
    private final Map<TableId, List<TableVersion>> versions = new HashMap<>();
    private final Map<Long, TableVersion> current = new HashMap<>();
    private final Deque<ReplacedVersion> replaced = new ArrayDeque<>();

    private Map<Long, String> failures = Map.of();
    private boolean streamed = true;

    private record TableVersion(PostgresTable table, TableSchema schema) {}

    private record ReplacedVersion(TableVersion version, Lsn after) {}

    public ReadableTables(TableFilter filter) {
        this.filter = filter;
    }

    /** Tables that no stream follows, so they need not be published. */
    public static ReadableTables withoutStream(TableFilter filter, List<PostgresTable> tables) {
        ReadableTables readable = new ReadableTables(filter);
        readable.deliver(tables, Map.of(), new Lsn(0));
        readable.streamed = false;
        return readable;
    }

    /** {@code causes} says why tables are set aside, by OID. */
    public synchronized void deliver(List<PostgresTable> tables, Map<Long, String> causes, Lsn after) {
        failures = causes;
        Map<Long, TableVersion> before = new HashMap<>(current);
        current.clear();
        for (PostgresTable table : tables) {
            TableVersion version = before.get(table.oid());
            if (version != null && version.table.equals(table)) {
                before.remove(table.oid());
            } else {
                version = new TableVersion(table, table.schema(filter));
                versions.computeIfAbsent(table.id(), id -> new ArrayList<>()).add(0, version);
            }
            current.put(table.oid(), version);
        }
        before.values().forEach(version -> replaced.add(new ReplacedVersion(version, after)));
    }

    public synchronized void saved(Lsn lsn) {
        while (!replaced.isEmpty() && lsn.isAfter(replaced.getFirst().after)) {
            TableVersion old = replaced.removeFirst().version;
            List<TableVersion> named = requireNonNull(versions.get(old.table.id()));
            named.remove(named.lastIndexOf(old));
            versions.remove(old.table.id(), List.of());
        }
    }

    synchronized PostgresTable find(TableSchema schema) {
        List<PostgresTable> tables = versions.getOrDefault(schema.id(), List.of()).stream()
                .filter(version -> version.schema.equals(schema))
                .map(TableVersion::table)
                .toList();
        if (tables.stream().map(PostgresTable::oid).distinct().count() != 1) {
            throw new Problem.SchemaChanged("Table " + schema.id() + " has been altered or replaced.", null);
        }
        PostgresTable table = tables.get(0);
        if (streamed && table.unpublished()) {
            // A copy would miss what the stream drops meanwhile.
            throw new Problem.Refusal(failures.getOrDefault(
                    table.oid(), table.id() + " is about to be published, once its open transactions have ended."));
        }
        return table;
    }
}
