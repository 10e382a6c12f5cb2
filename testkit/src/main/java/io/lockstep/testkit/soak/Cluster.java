package io.lockstep.testkit.soak;

import static java.util.Objects.requireNonNull;

import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.scenario.Rig;
import org.jspecify.annotations.Nullable;

/** The source and a spare server, which take turns as the primary behind one address. */
final class Cluster implements AutoCloseable {
    private final Rig rig;
    private final TcpProxy address;
    private final SourceServer first;
    private @Nullable SourceServer spare;

    Cluster(Rig rig, TcpProxy address) {
        this.rig = rig;
        this.address = address;
        this.first = rig.source();
    }

    /** Makes the spare a standby that could take over. A {@code lagging} one gets nothing more. */
    void standBy(boolean lagging) {
        SourceServer primary = rig.source();
        if (spare == null) {
            spare = primary.startStandby();
        } else {
            spare.follow(primary);
        }
        // The daemon must have saved this much of the log for the standby to carry its position. The first
        // checkpoint after the mark may have been on its way already.
        rig.writeMark();
        rig.await(rig::checkMark);
        awaitCheckpoint();
        awaitCheckpoint();
        spare.catchUpWith(primary);
        if (spare instanceof PostgresServer postgres) {
            postgres.awaitSlotsOf(primary);
        }
        if (lagging) {
            spare.holdReplication();
        }
    }

    private void awaitCheckpoint() {
        String query = "SELECT value FROM lockstep.state FINAL WHERE key = 'checkpoint'";
        String before = rig.replica().sql(query);
        rig.writeMark();
        rig.await(() -> {
            if (rig.replica().sql(query).equals(before)) {
                throw new AssertionError("the checkpoint stands still at " + before);
            }
        });
    }

    void promote(boolean planned) {
        SourceServer old = rig.source();
        SourceServer next = requireNonNull(spare);
        if (planned) {
            old.handOverTo(next);
        } else {
            old.kill();
            next.promote();
        }
        spare = old;
        rig.pointAt(next);
        address.pointAt(next);
        address.cut();
    }

    /** Leaves the rig's own server as a primary. */
    @Override
    public void close() {
        SourceServer other = rig.source().equals(first) ? spare : rig.source();
        if (!rig.source().equals(first)) {
            first.follow(rig.source());
            first.promote();
            rig.pointAt(first);
        }
        if (other != null) {
            other.close();
        }
    }
}
