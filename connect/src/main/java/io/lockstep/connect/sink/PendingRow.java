package io.lockstep.connect.sink;

import io.lockstep.connect.sink.envelope.RowEvent;
import io.lockstep.connect.sink.state.PartitionState;
import io.lockstep.connect.sink.table.Destination;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record's change on its way to a chunk.
 *
 * @param before the state of its partition before it, to go back to if it has to wait
 * @param committedMicros null if that is not known
 */
record PendingRow(
        SinkRecord record,
        PartitionState before,
        Destination destination,
        RowEvent event,
        long version,
        @Nullable Long committedMicros) {}
