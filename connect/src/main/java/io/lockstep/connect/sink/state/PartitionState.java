package io.lockstep.connect.sink.state;

import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.DebeziumConnector;
import io.lockstep.connect.sink.envelope.Envelope;
import io.lockstep.connect.sink.envelope.LogPlace;
import io.lockstep.writer.table.RowMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What the records of a partition before an offset say about those after it. It follows from the records alone, so every
 * task that reads a record gives it the same version. The names of the components are stored.
 *
 * @param next the offset of the next record
 * @param version the highest so far
 * @param last the newest change to a row that was no repeat
 * @param deleted whether the record before was a delete, which Debezium follows with a tombstone
 */
public record PartitionState(
        long next, long version, @Nullable LastChange last, boolean deleted) {
    /** Versions are even. The odd one below is for the tombstone of a row that moves in the sorting key. */
    public static final long STEP = 2;

    public static final PartitionState START = new PartitionState(0, RowMetadata.FIRST_OF_SINK, null, false);

    public record LastChange(DebeziumConnector connector, CapturedName table, LogPlace place, long handledNanos) {}

    /** The time at which Debezium read the change, unless its clock has been set back since the record before. */
    public long versionOf(Envelope envelope) {
        return Math.max(version + STEP, (RowMetadata.FIRST_OF_SINK + envelope.handledNanos()) & -STEP);
    }

    /** Whether the partition has had this change before: Debezium sends the end of the log again after a crash. */
    public boolean hasSeen(Envelope envelope) {
        return last != null
                && envelope.table().equals(last.table)
                && (envelope.place().committedBefore(last.place)
                        || (envelope.handledNanos() < last.handledNanos
                                && envelope.place().precedes(last.place)));
    }

    public PartitionState after(long offset, Envelope envelope, long given) {
        LastChange change =
                new LastChange(envelope.connector(), envelope.table(), envelope.place(), envelope.handledNanos());
        return new PartitionState(offset + 1, given, change, envelope.operation() == Envelope.Operation.DELETE);
    }

    /** After a record that is not the newest change to a row. */
    public PartitionState after(long offset, long highest, boolean delete) {
        return new PartitionState(offset + 1, highest, last, delete);
    }
}
