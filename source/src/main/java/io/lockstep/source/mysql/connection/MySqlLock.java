package io.lockstep.source.mysql.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Lease;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.UUID;

/** A {@code GET_LOCK} on a connection of its own, which the server ends when it has been idle for 8 seconds. */
public final class MySqlLock implements Lease {
    private static final int ANSWER_MILLIS = 8_000;

    private final MySqlConnections server;
    private final Connection connection;
    private final String name;

    private MySqlLock(MySqlConnections server, Connection connection, String name) {
        this.server = server;
        this.connection = connection;
        this.name = name;
    }

    public static Optional<Lease> tryLock(SourceSettings source, String pipeline) {
        MySqlConnections server = new MySqlConnections(source);
        // A lock's name has at most 64 characters, and ignores letter case.
        String name = "lockstep:" + UUID.nameUUIDFromBytes(pipeline.getBytes(UTF_8));
        MySqlLock lock = new MySqlLock(server, server.borrow(), name);
        boolean held = false;
        try {
            lock.connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
            MySqlConnections.rows(lock.connection, "SET wait_timeout = 8");
            held = lock.ask("SELECT GET_LOCK(?, 0)");
            return held ? Optional.of(lock) : Optional.empty();
        } catch (SQLException e) {
            throw server.problem(e);
        } finally {
            if (!held) {
                lock.close();
            }
        }
    }

    private boolean ask(String sql) throws SQLException {
        return MySqlConnections.rows(connection, sql, name).get(0).get(0).equals("1");
    }

    @Override
    public void confirm() {
        String lost = "The pipeline's lock on " + server + " has been lost with its connection.";
        try {
            if (!ask("SELECT IS_USED_LOCK(?) = CONNECTION_ID()")) {
                throw new Problem.Outage(lost, null);
            }
        } catch (SQLException e) {
            throw new Problem.Outage(lost, e);
        }
    }

    /** Frees the lock before it returns, so that the same process can take it again at once. */
    @Override
    public void close() {
        try {
            ask("SELECT RELEASE_LOCK(?)");
            server.release(connection);
        } catch (SQLException lostAlready) {
            server.discard(connection);
        }
        server.close();
    }

    @Override
    public String server() {
        return server.incarnation();
    }
}
