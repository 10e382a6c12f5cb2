package io.lockstep.engine.stream;

import io.lockstep.engine.checkpoint.ReplayFilter;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Row;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.RowMetadata;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives the changes of tables that are being rebuilt to their live tables too, so that readers and views keep up. */
public final class DualWriter {
    private final Replica replica;
    private final ChunkWriter writer;
    private final ReplayFilter replay;
    private final StatusTracker status;
    private final Map<CapturedTable, Binding> bindings = new HashMap<>();

    /** @param live null if it cannot take the rows that go to this {@code shadow} */
    private record Binding(TargetTable shadow, @Nullable LiveWriter live) {}

    public DualWriter(Replica replica, ChunkWriter writer, ReplayFilter replay, StatusTracker status) {
        this.replica = replica;
        this.writer = writer;
        this.replay = replay;
        this.status = status;
    }

    /** For each row or tombstone. Does nothing unless the table has a shadow table. */
    void write(CapturedTable table, Row row, RowMetadata metadata) {
        if (table.shadow() == null) {
            return;
        }
        LiveWriter live = liveWriter(table);
        if (live == null) {
            table.live().missed();
        } else {
            live.write(row, metadata, replay.active());
        }
    }

    /** For a tombstone whose row the shadow table lacks. The live table may have it still. */
    void writeIfPresent(CapturedTable table, Row row, RowMetadata tombstone) {
        LiveWriter live = table.shadow() == null || replay.active() ? null : liveWriter(table);
        if (live != null) {
            live.writeIfPresent(row, tombstone);
        }
    }

    /** The keys of the live table's rows that refer to one of a parent's values, as far as it can tell. */
    List<Row> keysReferringTo(CascadeEdge edge, Set<Row> values, Spellings spellings) {
        LiveWriter live = liveWriter(edge.child());
        return live == null ? List.of() : live.keysReferringTo(edge, values, spellings);
    }

    private @Nullable LiveWriter liveWriter(CapturedTable table) {
        Binding binding = bindings.get(table);
        if (binding == null || !binding.shadow().equals(table.target())) {
            flush();
            binding = new Binding(table.target(), open(table));
            bindings.put(table, binding);
        }
        return binding.live();
    }

    /** Hands all rows so far to the writer. */
    public void flush() {
        bindings.values().stream().map(Binding::live).filter(Objects::nonNull).forEach(LiveWriter::flush);
        bindings.keySet().removeIf(table -> table.shadow() == null);
    }

    private @Nullable LiveWriter open(CapturedTable table) {
        return replica.describeOwn(table.replica())
                .flatMap(actual -> LiveColumns.of(table.schema(), table.live().state(), actual, replica.dialect()))
                .map(columns -> new LiveWriter(table, columns, replica, writer, status))
                .orElse(null);
    }
}
