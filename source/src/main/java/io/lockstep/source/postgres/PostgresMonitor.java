package io.lockstep.source.postgres;

import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Backoff;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.setup.ReplicaIdentityGuard;
import io.lockstep.source.postgres.wal.ReplicationSlot;
import io.lockstep.source.postgres.wal.ReplicationSlot.SlotState;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A thread that runs whether or not the pipeline does. It measures the WAL that the slot retains, and unpublishes tables
 * that have lost their key, whose updates PostgreSQL would refuse.
 */
final class PostgresMonitor implements SourceMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresMonitor.class);
    private static final Duration INTERVAL = Duration.ofMillis(400);

    private final PrimaryFinder primary;
    private final ObjectNames names;
    private final Thread thread = Threads.named("postgres-monitor").newThread(this::run);
    private volatile OptionalLong retained = OptionalLong.empty();

    PostgresMonitor(PrimaryFinder primary, ObjectNames names) {
        this.primary = primary;
        this.names = names;
        thread.start();
    }

    @Override
    public OptionalLong retainedBytes() {
        return retained;
    }

    @Override
    public void close() {
        thread.interrupt();
    }

    private void run() {
        Backoff backoff = new Backoff();
        try {
            while (true) {
                try (PostgresConnections server = new PostgresConnections(primary.find())) {
                    watch(server, backoff);
                } catch (Problem unreachable) {
                    LOG.debug("The source cannot be watched", unreachable);
                    Threads.sleep(backoff.next());
                }
            }
        } catch (CancellationException closed) {
            retained = OptionalLong.empty();
        }
    }

    /** Returns when a standby has been promoted, and throws when the connection ends. */
    private void watch(PostgresConnections server, Backoff backoff) {
        ReplicationSlot slot = new ReplicationSlot(server, names);
        boolean standby = server.instance().standby();
        while (!standby || server.row("SELECT pg_is_in_recovery()").flag(0)) {
            if (!standby) {
                new ReplicaIdentityGuard(server, names).unpublishKeyless();
            }
            retained = slot.state().stream().mapToLong(SlotState::retainedBytes).findFirst();
            backoff.reset();
            Threads.sleep(INTERVAL);
        }
    }
}
