package io.lockstep.source.postgres;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.TableFilter;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells a reader which table a shape stands for. The engine is some way behind the feed, so a definition stays until a
 * position after its replacement has been saved.
 */
final class ReadableTables {
    private final TableFilter filter;
    private final Map<TableId, List<Version>> versions = new HashMap<>();
    private final Map<Long, Version> current = new HashMap<>();
    private final Deque<Replaced> replaced = new ArrayDeque<>();

    private record Version(Table table, TableShape shape) {}

    private record Replaced(Version version, Lsn after) {}

    ReadableTables(TableFilter filter) {
        this.filter = filter;
    }

    synchronized void deliver(List<Table> tables, Lsn after) {
        Map<Long, Version> before = new HashMap<>(current);
        current.clear();
        for (Table table : tables) {
            Version version = before.get(table.oid());
            if (version != null && version.table.equals(table)) {
                before.remove(table.oid());
            } else {
                version = new Version(table, table.shape(filter));
                versions.computeIfAbsent(table.id(), id -> new ArrayList<>()).add(0, version);
            }
            current.put(table.oid(), version);
        }
        before.values().forEach(version -> replaced.add(new Replaced(version, after)));
    }

    synchronized void saved(Lsn lsn) {
        while (!replaced.isEmpty() && lsn.isAfter(replaced.getFirst().after)) {
            Version old = replaced.removeFirst().version;
            List<Version> named = requireNonNull(versions.get(old.table.id()));
            named.remove(named.lastIndexOf(old));
            versions.remove(old.table.id(), List.of());
        }
    }

    synchronized Table find(TableShape shape) {
        List<Table> tables = versions.getOrDefault(shape.id(), List.of()).stream()
                .filter(version -> version.shape.equals(shape))
                .map(Version::table)
                .toList();
        if (tables.stream().map(Table::oid).distinct().count() != 1) {
            throw new Problem.ShapeMoved("Table " + shape.id() + " has been altered or replaced.", null);
        }
        return tables.get(0);
    }
}
