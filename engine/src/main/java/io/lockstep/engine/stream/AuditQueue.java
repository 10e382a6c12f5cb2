package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.task.Batches;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Audit entries with the key of a row that may never have passed its table's filter. Once the change has been applied,
 * the table tells: it has every key that passed.
 */
public final class AuditQueue {
    private static final long MOST_BYTES = 8 << 20;

    private final CapturedTables tables;
    private final ChunkWriter writer;
    private final Function<TargetTable, ReplicaReader> readers;
    private final Map<CapturedTable, List<Waiting>> queued = new LinkedHashMap<>();
    private long bytes;

    private record Waiting(Row key, Consumer<Boolean> append) {}

    AuditQueue(CapturedTables tables, ChunkWriter writer, Function<TargetTable, ReplicaReader> readers) {
        this.tables = tables;
        this.writer = writer;
        this.readers = readers;
    }

    /**
     * @param weight of the rows that {@code append} holds on to
     * @param append is told whether the table has the key
     */
    void add(TableId table, Row key, long weight, Consumer<Boolean> append) {
        queued.computeIfAbsent(tables.get(table), none -> new ArrayList<>()).add(new Waiting(key, append));
        bytes += key.weight() + weight;
    }

    boolean full() {
        return bytes > MOST_BYTES;
    }

    void flush() {
        if (queued.isEmpty()) {
            return;
        }
        writer.drain();
        queued.forEach((table, all) -> Batches.of(all, some -> {
            ReplicaReader reader = readers.apply(table.target());
            Set<Row> stored = new HashSet<>();
            List<Row> keys = some.stream().map(Waiting::key).toList();
            reader.stored(table.schema().key(), reader.withKeys(keys), (key, version) -> stored.add(key));
            some.forEach(one -> one.append().accept(stored.contains(reader.expectedKey(one.key()))));
        }));
        queued.clear();
        bytes = 0;
    }
}
