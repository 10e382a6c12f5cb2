package io.lockstep.connect.sink.state;

import io.lockstep.connect.sink.envelope.LogPlace;
import io.lockstep.connect.sink.envelope.TableAction;
import io.lockstep.writer.client.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An action on a table, at its place among the table's rows, with its journal. It is kept for good, since a row from
 * before it can be read again at any time. The names of the components are stored.
 *
 * @param number counts the events in the order in which tasks came upon them, which need not be the source's
 * @param id tells the event when its record is read again
 * @param steps those that are left; null until they are planned
 * @param loss what the replica may lack because of it, with the fix; empty if nothing
 * @param revision rises with each save
 */
public record TableEvent(
        long number,
        String id,
        TableAction action,
        long version,
        LogPlace place,
        @Nullable List<Step> steps,
        String loss,
        long revision) {

    public boolean done() {
        return steps != null && steps.isEmpty();
    }

    public TableEvent with(@Nullable List<Step> left, String newLoss) {
        return new TableEvent(number, id, action, version, place, left, newLoss, revision + 1);
    }

    /** Whether this came after a change. The log decides where it can, and Debezium's clock otherwise. */
    public boolean follows(LogPlace change, long changeVersion) {
        return change.precedes(place) || (!place.precedes(change) && changeVersion < version);
    }

    /** Whether Debezium lost this event's first record in a crash, while a later change got through. */
    public boolean overtakenBy(PartitionState partition) {
        PartitionState.LastChange last = partition.last();
        return last != null && action.touches(last.table()) && place.precedes(last.place()) && last.version() < version;
    }
}
