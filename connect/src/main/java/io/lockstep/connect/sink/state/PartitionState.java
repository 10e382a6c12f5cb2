package io.lockstep.connect.sink.state;

import static java.util.Objects.requireNonNull;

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

    /** Debezium takes longer than this to start again. */
    private static final long RESTART_NANOS = 1_000_000_000;

    /**
     * The place and version of a partition's newest change.
     *
     * @param latestMicros the source's latest time so far. Its times do not rise in commit order, but a source that was
     *     restored, and gives out its positions again, does so at a later time than all of them.
     */
    public record LastChange(
            DebeziumConnector connector,
            CapturedName table,
            LogPlace place,
            long handledNanos,
            long latestMicros,
            long version) {}

    /** The record, at a place that can be compared with others. */
    public Envelope placed(Envelope envelope) {
        return last == null || envelope.operation() == Envelope.Operation.TRUNCATE
                ? envelope
                : envelope.at(envelope.place().after(last.place));
    }

    /** The time at which Debezium read the change, unless its clock has been set back since the record before. */
    public long versionOf(Envelope envelope) {
        return Math.max(version + STEP, (RowMetadata.FIRST_OF_SINK + envelope.handledNanos()) & -STEP);
    }

    /** Whether the partition has had this change before: Debezium sends the end of the log again after a crash. */
    public boolean hasSeen(Envelope envelope) {
        LogPlace place = envelope.place();
        return last != null
                && envelope.table().equals(last.table)
                && ((place.sentBefore(last.place) && !isAllBefore(place.micros()))
                        || (envelope.handledNanos() < last.handledNanos && place.precedes(last.place)));
    }

    /**
     * Whether this may be a repeat of the partition's last transaction, or the rest of it. It is then written just above
     * that transaction, since the time of a repeat would put it after a truncation or DDL that has followed.
     */
    public boolean mayHaveSeen(Envelope envelope) {
        return last != null
                && envelope.handledNanos() - last.handledNanos > RESTART_NANOS
                && (last.connector == DebeziumConnector.MYSQL || last.connector == DebeziumConnector.POSTGRES)
                && envelope.table().equals(last.table)
                && envelope.place().tiesWith(last.place)
                && !isAllBefore(envelope.place().micros());
    }

    /** Whether all changes so far are from before this time of the source, so that one of that time is no repeat. */
    public boolean isAllBefore(long micros) {
        return last == null || last.latestMicros < micros;
    }

    /** The version of a change for which {@link #mayHaveSeen} holds. */
    public long versionOfRepeat() {
        return requireNonNull(last).version + STEP;
    }

    public PartitionState after(long offset, Envelope envelope, long given) {
        if (envelope.incremental() && last != null && last.table.equals(envelope.table())) {
            return after(offset, given, false);
        }
        // A time that the source had in the future does not stay.
        long earlier = last == null ? 0 : Math.min(last.latestMicros, last.handledNanos / 1000);
        LogPlace place = envelope.place();
        LastChange change = new LastChange(
                envelope.connector(),
                envelope.table(),
                place,
                envelope.handledNanos(),
                Math.max(earlier, place.micros()),
                given);
        return new PartitionState(offset + 1, given, change, envelope.operation() == Envelope.Operation.DELETE);
    }

    public PartitionState afterRepeat(long offset, long given, boolean delete) {
        LastChange was = requireNonNull(last);
        LastChange change =
                new LastChange(was.connector, was.table, was.place, was.handledNanos, was.latestMicros, given);
        return new PartitionState(offset + 1, Math.max(version, given), change, delete);
    }

    /** After a record that is not the newest change to a row. */
    public PartitionState after(long offset, long highest, boolean delete) {
        return new PartitionState(offset + 1, highest, last, delete);
    }
}
