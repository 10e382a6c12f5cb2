package io.lockstep.engine.schema;

import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.LiveTable;
import io.lockstep.engine.table.Replica;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.plan.UnseenRows;
import io.lockstep.writer.table.ReplicaTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The end of a rebuild: the shadow table takes the live table's place, and its views get what that had missed. */
record ShadowExchange(Replica replica, Retention retention, Journal journal, VersionSequencer versions) {
    /** Leaves the table unbound. */
    void run(CapturedTable table, ReplicaTable shadow) {
        ReplicaTable.Fingerprint fingerprint =
                shadow.fingerprint(replica.dialect().layout().binary());
        LiveTable live = table.live();
        List<Step> steps = steps(table, shadow);
        table.health().idsMayRecur(false);
        table.markRewritten();
        table.expect(shadow.named(table.replica()), fingerprint);
        journal.run(Reconciler.owned(table, steps));
        if (!table.suspended()) {
            return;
        }
        if (replica.describeOwn(shadow.name()).equals(Optional.of(shadow))) {
            // It has not taken the live table's place.
            table.expect(shadow, fingerprint);
            live.stop();
            table.live(live);
        } else if (live.state().missed() || live.state().incomplete()) {
            table.health()
                    .addUnseen(new UnseenRows(0, versions.last(), live.state().copies()));
        }
    }

    private List<Step> steps(CapturedTable table, ReplicaTable shadow) {
        ReplicaTable live = replica.describe(table.replica()).orElse(null);
        if (live == null) {
            return List.of(
                    replica.ddl().createDatabase(table.replica().namespace()),
                    replica.ddl().rename(shadow.name(), table.replica()));
        }
        List<Step> steps = new ArrayList<>(List.of(replica.ddl().exchange(table.replica(), shadow)));
        retention.catchUpViews(table, live, shadow).ifPresent(steps::add);
        // A keyless table may be copied this way again and again, and would fill the trash with itself.
        if (!table.mode().copiesInParts() && live.columns().equals(shadow.columns())) {
            steps.add(replica.ddl().drop(shadow.name()));
        } else {
            steps.addAll(replica.trash().trash(shadow.name(), table.replica()));
        }
        return steps;
    }
}
