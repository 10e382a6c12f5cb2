package io.lockstep.source.common;

import io.lockstep.model.Problem;
import io.lockstep.model.source.Lease;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;

/** The pipeline's lock, held by a database session of its own. The server ends that session if it is not confirmed. */
public final class SessionLock implements Lease {
    public static final int IDLE_SECONDS = 8;

    private final ConnectionPool pool;
    private final LockSql sql;
    private final Connection connection;

    /**
     * One database's statements for the lock.
     *
     * @param server see {@link Lease#server}
     * @param setIdleTimeout has the server end the session after {@link #IDLE_SECONDS} of silence
     * @param acquire selects whether it got the lock, without waiting
     * @param confirm selects whether this session still holds it
     */
    public record LockSql(String server, String setIdleTimeout, String acquire, String confirm, String release) {}

    private SessionLock(ConnectionPool pool, LockSql sql) {
        this.pool = pool;
        this.sql = sql;
        this.connection = pool.borrow();
    }

    /** Closes the pool with the lock, or at once if the lock is not granted. */
    public static Optional<Lease> tryLock(ConnectionPool pool, String pipeline) {
        SessionLock lock = pool.handOver(() -> new SessionLock(pool, pool.lockSql(pipeline)));
        boolean held = false;
        try {
            lock.connection.setNetworkTimeout(Runnable::run, IDLE_SECONDS * 1000);
            lock.execute(lock.sql.setIdleTimeout());
            held = lock.isTrue(lock.sql.acquire());
            return held ? Optional.of(lock) : Optional.empty();
        } catch (SQLException e) {
            throw pool.problem(e);
        } finally {
            if (!held) {
                lock.close();
            }
        }
    }

    @Override
    public String server() {
        return sql.server();
    }

    @Override
    public void confirm() {
        String lost = "The pipeline's lock on " + pool + " has been lost with its connection.";
        try {
            if (!isTrue(sql.confirm())) {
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
            execute(sql.release());
            pool.release(connection);
        } catch (SQLException lostAlready) {
            pool.discard(connection);
        }
        pool.close();
    }

    private void execute(String text) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(text);
        }
    }

    private boolean isTrue(String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(query)) {
            return result.next() && result.getBoolean(1);
        }
    }
}
