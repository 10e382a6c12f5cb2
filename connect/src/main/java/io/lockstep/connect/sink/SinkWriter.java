package io.lockstep.connect.sink;

import io.lockstep.connect.sink.envelope.BadRecord;
import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.connect.sink.state.TableEvents;
import io.lockstep.connect.sink.table.Destination;
import io.lockstep.connect.sink.table.SinkSettings;
import io.lockstep.connect.sink.table.TableKeeper;
import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.UnfitValue;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/** Puts rows into the chunks of their tables. */
final class SinkWriter implements AutoCloseable {
    private final TableKeeper keeper;
    private final ClickHouse clickHouse;
    private final ChunkWriter chunks;
    private final Map<Destination, Bound> bound = new HashMap<>();

    private record Bound(TargetTable target, ChunkWriter.TableBuffer buffer) {}

    SinkWriter(SinkSettings settings, SinkState state, TableEvents events) {
        keeper = new TableKeeper(settings, state, events, this::unbind);
        clickHouse = keeper.connect();
        // An outage ends the run, since a task that waits inside a call can neither rebalance nor stop.
        chunks = new ChunkWriter(clickHouse, settings.common().tuning(), outage -> {
            throw outage;
        });
    }

    TableKeeper keeper() {
        return keeper;
    }

    ChunkWriter chunks() {
        return chunks;
    }

    TargetTable target(Destination destination) {
        return bind(destination).target;
    }

    ReplicaReader reader(Destination destination) {
        return keeper.reader(destination, target(destination), clickHouse);
    }

    /** A column that cannot hold a value is widened first. */
    void write(PendingRow change, Row row, long version, boolean deleted) {
        RowMetadata metadata = RowMetadata.ofChange(version, deleted).committedAt(change.committedMicros());
        // Each column may be widened twice: to a larger type, and to hold NULL.
        for (int attempt = 0; ; attempt++) {
            try {
                bind(change.destination()).buffer.write(row, metadata);
                return;
            } catch (UnfitValue unfit) {
                if (attempt > 2 * row.size()) {
                    throw new BadRecord(unfit.getMessage() + ". Change the column's type to String.", unfit);
                }
                keeper.widen(change.destination(), unfit);
            }
        }
    }

    private Bound bind(Destination destination) {
        Bound found = bound.get(destination);
        if (found == null) {
            TargetTable target = keeper.target(destination);
            found = new Bound(target, chunks.buffer(target, rows -> {}));
            bound.put(destination, found);
        }
        return found;
    }

    private void unbind(Predicate<CapturedName> tables) {
        chunks.drain();
        bound.keySet().removeIf(destination -> tables.test(destination.table()));
    }

    @Override
    public void close() {
        chunks.close();
        clickHouse.close();
    }
}
