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
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures the slot and guards the application's updates, whatever the pipeline and ClickHouse are doing. */
final class PostgresMonitor implements SourceMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresMonitor.class);
    private static final Duration INTERVAL = Duration.ofMillis(400);

    private final PrimaryFinder primary;
    private final ObjectNames names;
    private final Thread thread = Threads.named("postgres-monitor").newThread(this::run);
    private volatile OptionalLong retained = OptionalLong.empty();

    private PostgresMonitor(PrimaryFinder primary, ObjectNames names) {
        this.primary = primary;
        this.names = names;
    }

    static SourceMonitor start(PrimaryFinder primary, ObjectNames names) {
        PostgresMonitor monitor = new PostgresMonitor(primary, names);
        monitor.thread.start();
        return monitor;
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
        boolean standby = server.instance().standby();
        while (!standby || server.row("SELECT pg_is_in_recovery()").flag(0)) {
            if (!standby) {
                new ReplicaIdentityGuard(server, names).unpublishKeyless();
            }
            retained = new ReplicationSlot(server, names)
                    .state().stream()
                            .mapToLong(ReplicationSlot.SlotState::retainedBytes)
                            .findFirst();
            backoff.reset();
            Threads.sleep(INTERVAL);
        }
    }
}
