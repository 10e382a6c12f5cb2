package io.lockstep.source.common;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.concurrent.Watchdog;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A pool of JDBC connections to one source server, safe from any thread. Errors come out as a {@link Problem}. Each
 * database's subclass says how to log in, and adds its queries.
 */
public abstract class ConnectionPool implements AutoCloseable {
    protected static final int SOCKET_TIMEOUT_MILLIS = 30_000;

    private static final Logger LOG = LoggerFactory.getLogger(ConnectionPool.class);
    private static final int PROBE_TIMEOUT_MILLIS = 5_000;
    private static final Duration SLOW_LOGIN = Duration.ofSeconds(2);

    private final SourceSettings settings;
    private final ErrorPolicy errors;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    /** Every open connection, idle or not, with the server's id for its session. */
    private final Map<Connection, Long> sessions = new ConcurrentHashMap<>();

    private final Watchdog watchdog = new Watchdog(Watchdog.INTERVAL);
    private final DdlLockWatch ddlLocks = new DdlLockWatch();
    private volatile boolean reached;
    private volatile boolean closed;

    /** Something done on a connection. */
    public interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    /** Work that may take any time, and tells the watchdog whenever it hears from the server. */
    public interface WatchedWork<T> {
        T run(Watchdog.Wait waiting) throws SQLException;
    }

    protected ConnectionPool(SourceSettings settings, ErrorPolicy errors) {
        this.settings = settings;
        this.errors = errors;
    }

    protected abstract Connection connect() throws SQLException;

    /**
     * Applies the session settings, and returns the server's id for the session. One address may lead to several
     * servers, so this throws an outage unless the server is the one that the first connection reached.
     */
    protected abstract long initSession(Connection connection) throws SQLException;

    /** Whether a failed login should be tried again, because the subclass has changed its settings for this error. */
    protected boolean adaptLogin(SQLException error) {
        return false;
    }

    /** Asks, with a {@link #probe}, whether a session is computing an answer, rather than waiting for its client. */
    protected abstract boolean isWorking(long session);

    protected abstract SessionLock.LockSql lockSql(String pipeline);

    public final SourceSettings settings() {
        return settings;
    }

    /** The host as a URL writes it: an IPv6 address is in brackets. */
    public final String host() {
        String host = settings.host();
        return host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
    }

    /** Whether traffic to a host stays on this machine, where TLS protects nothing. */
    protected static boolean isLoopback(String host) {
        try {
            return Stream.of(InetAddress.getAllByName(host)).allMatch(InetAddress::isLoopbackAddress);
        } catch (UnknownHostException reportedOnConnecting) {
            return false;
        }
    }

    public final Problem problem(Throwable error) {
        return errors.explain(settings, error);
    }

    public final Watchdog watchdog() {
        return watchdog;
    }

    /**
     * Breaks off the read on this connection if DDL comes to wait for its table. Both callbacks get another connection.
     */
    public final DdlLockWatch.WatchedRead yieldToDdl(
            Connection reading, TableId table, Work<Boolean> isDdlWaiting, Work<?> kill) {
        return ddlLocks.watch(table, () -> use(isDdlWaiting), () -> {
            try {
                probe(kill);
            } finally {
                discard(reading);
            }
        });
    }

    /** A connection on which the work throws is discarded: it may be in a transaction, or in the middle of a result. */
    public final <T> T use(Work<T> work) {
        Connection connection = borrow();
        try {
            T result = work.run(connection);
            release(connection);
            return result;
        } catch (SQLException e) {
            discard(connection);
            if (ErrorPolicy.isConnectionError(e)) {
                // What broke this connection has likely broken the idle ones too.
                discardIdle();
            }
            throw problem(e);
        } catch (RuntimeException | Error e) {
            discard(connection);
            throw e;
        }
    }

    /**
     * Runs work whose length depends on the data or on other sessions. The watchdog replaces the socket's timeout, which
     * cannot tell a long query from a silent server. If this throws, the caller discards the connection.
     */
    public final <T> T watched(Connection connection, WatchedWork<T> work) throws SQLException {
        connection.setNetworkTimeout(Runnable::run, 0);
        long session = sessionId(connection);
        try (Watchdog.Wait waiting = watchdog.watch(() -> isWorking(session), () -> discard(connection))) {
            T result = work.run(waiting);
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, SOCKET_TIMEOUT_MILLIS);
            }
            return result;
        }
    }

    /** Like {@link #use}, for a query that is answered at once or not at all. */
    protected final <T> T probe(Work<T> work) {
        return use(connection -> {
            connection.setNetworkTimeout(Runnable::run, PROBE_TIMEOUT_MILLIS);
            T result = work.run(connection);
            connection.setNetworkTimeout(Runnable::run, SOCKET_TIMEOUT_MILLIS);
            return result;
        });
    }

    /** Zero, which no session has, for a connection that has been discarded. */
    protected final long sessionId(Connection connection) {
        return sessions.getOrDefault(connection, 0L);
    }

    /** Builds an object that will close this pool, or closes it here if that fails. */
    public final <T> T handOver(Supplier<T> owner) {
        try {
            return owner.get();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The caller must {@link #release} or {@link #discard} the connection. */
    public final Connection borrow() {
        Connection connection = Objects.requireNonNullElseGet(idle.pollFirst(), () -> reached ? logIn() : firstLogIn());
        if (closed) {
            discard(connection);
            throw new Problem.Outage("The connections to " + this + " have been closed.", null);
        }
        return connection;
    }

    public final void release(Connection connection) {
        idle.addFirst(connection);
    }

    public final void discard(Connection connection) {
        sessions.remove(connection);
        abort(connection);
    }

    public final void discardIdle() {
        Stream.generate(idle::poll).takeWhile(Objects::nonNull).forEach(this::discard);
    }

    /** Closes the socket at once, which fails the thread that waits on it. */
    public static void abort(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("A connection to the source was broken already", e);
        }
    }

    /** A login that is slow, or fails with no word from the server, may have met another kind of server. */
    @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for a login that was given up.
    private Connection firstLogIn() {
        CompletableFuture<Connection> login = CompletableFuture.supplyAsync(
                this::logIn, work -> Threads.named("login").newThread(work).start());
        try {
            // Not after a quick failure on MySQL, which blocks a host that leaves many handshakes unfinished.
            if (!Threads.finishes(login, SLOW_LOGIN)
                    || (settings.kind() == SourceSettings.Kind.POSTGRES && lostConnection(login))) {
                ServerProbe.otherKind(settings).ifPresent(problem -> {
                    throw problem;
                });
            }
            Connection connection = Threads.await(login);
            reached = true;
            return connection;
        } catch (RuntimeException failure) {
            login.thenAccept(this::discard);
            throw failure;
        }
    }

    private static boolean lostConnection(CompletableFuture<Connection> login) {
        return login.handle((connection, failure) -> failure != null
                        && ErrorPolicy.causes(failure).stream()
                                .anyMatch(cause ->
                                        cause instanceof SQLException error && ErrorPolicy.isConnectionError(error)))
                .join();
    }

    private Connection logIn() {
        Connection connection = null;
        try {
            connection = connect();
            sessions.put(connection, initSession(connection));
            return connection;
        } catch (SQLException | Problem e) {
            if (connection != null) {
                abort(connection);
            }
            if (e instanceof SQLException error && adaptLogin(error)) {
                return logIn();
            }
            throw problem(e);
        }
    }

    /** Also breaks off the work that is under way. */
    @Override
    public final void close() {
        closed = true;
        watchdog.close();
        ddlLocks.close();
        for (Connection connection = idle.poll(); connection != null; connection = idle.poll()) {
            try {
                connection.close();
            } catch (SQLException e) {
                LOG.debug("A connection to the source was broken already", e);
            }
        }
        sessions.keySet().forEach(this::discard);
    }

    @Override
    public final String toString() {
        return errors.describe(settings);
    }
}
