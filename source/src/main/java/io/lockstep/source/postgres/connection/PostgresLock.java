package io.lockstep.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Problem;
import io.lockstep.model.source.Lease;
import io.lockstep.source.postgres.PostgresSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.UUID;

/** An advisory lock on a connection of its own, which the server ends when it has been idle for 8 seconds. */
public final class PostgresLock implements Lease {
    private static final int ANSWER_MILLIS = 8_000;

    private final PostgresConnections server;
    private final Connection connection;
    private final boolean pooled;
    private final String place;

    private PostgresLock(PostgresConnections server) {
        this.server = server;
        this.pooled = server.instance().pooled();
        this.place = pooled
                ? ""
                : PostgresSource.identity(server).ids() + " since "
                        + server.instance().started();
        this.connection = server.borrow();
    }

    /**
     * Takes the server over. Behind a pooler a lock would stay with a session that is not this process's, so none is
     * taken.
     */
    public static Optional<Lease> tryLock(PostgresConnections server, String pipeline) {
        long key =
                UUID.nameUUIDFromBytes(("lockstep:" + pipeline).getBytes(UTF_8)).getMostSignificantBits();
        PostgresLock lock = new PostgresLock(server);
        boolean held = false;
        try {
            lock.connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
            held = lock.pooled
                    || PostgresConnections.rows(
                                    lock.connection,
                                    "SET idle_session_timeout = '8s'; SELECT pg_try_advisory_lock(" + key + ")")
                            .get(0)
                            .flag(0);
            return held ? Optional.of(lock) : Optional.empty();
        } catch (SQLException e) {
            throw lock.server.problem(e);
        } finally {
            if (!held) {
                lock.close();
            }
        }
    }

    /** The lock lasts as long as its session. */
    @Override
    public void confirm() {
        try {
            PostgresConnections.rows(connection, "SELECT 1");
        } catch (SQLException e) {
            throw new Problem.Outage("The pipeline's lock on " + server + " has been lost with its connection.", e);
        }
    }

    /** Frees the lock before it returns, so that the same process can take it again at once. */
    @Override
    public void close() {
        try {
            PostgresConnections.rows(connection, "SELECT pg_advisory_unlock_all()");
            server.release(connection);
        } catch (SQLException lostAlready) {
            server.discard(connection);
        }
        server.close();
    }

    @Override
    public String server() {
        return place;
    }
}
