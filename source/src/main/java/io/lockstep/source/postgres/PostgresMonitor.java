package io.lockstep.source.postgres;

import io.lockstep.model.Backoff;
import io.lockstep.model.Problem;
import io.lockstep.model.Threads;
import io.lockstep.model.source.Monitor;
import io.lockstep.source.common.Primary;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures the slot and guards the application's updates, whatever the pipeline and ClickHouse are doing. */
final class PostgresMonitor implements Monitor {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresMonitor.class);
    private static final Duration INTERVAL = Duration.ofMillis(400);

    private final Primary primary;
    private final Names names;
    private final Thread thread = Threads.named("postgres-monitor").newThread(this::run);
    private volatile OptionalLong retained = OptionalLong.empty();

    private PostgresMonitor(Primary primary, Names names) {
        this.primary = primary;
        this.names = names;
    }

    static Monitor start(Primary primary, Names names) {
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
                try (Server server = new Server(primary.find())) {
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
    private void watch(Server server, Backoff backoff) {
        boolean standby = server.facts().standby();
        while (!standby || server.row("SELECT pg_is_in_recovery()").flag(0)) {
            if (!standby) {
                new KeyGuard(server, names).sweep();
            }
            retained = new Slot(server, names)
                    .state().stream().mapToLong(Slot.State::retainedBytes).findFirst();
            backoff.reset();
            Threads.sleep(INTERVAL);
        }
    }
}
