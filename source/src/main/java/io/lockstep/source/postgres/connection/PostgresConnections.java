package io.lockstep.source.postgres.connection;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Watchdog;
import io.lockstep.source.common.Loopback;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGSimpleDataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connections to one PostgreSQL database, all with the same session settings. Its errors come out as problems. */
public final class PostgresConnections implements AutoCloseable {
    /** Overrides every default that would change how a value prints or what a read returns, or cut the read short. */
    private static final String SETTINGS = """
            SET timezone = 'UTC'; SET datestyle = 'ISO, MDY'; SET intervalstyle = 'postgres'; SET bytea_output = 'hex';
            SET extra_float_digits = 3; SET quote_all_identifiers = off; SET standard_conforming_strings = on;
            SET array_nulls = on; SET row_security = off; SET jit = off; SET max_parallel_workers_per_gather = 0;
            SET default_transaction_isolation = 'read committed'; SET default_transaction_read_only = off;
            SET synchronous_commit = local; SET statement_timeout = 0; SET lock_timeout = 0;
            SET idle_session_timeout = 0; SET idle_in_transaction_session_timeout = 0;""";

    /** When the server started, in microseconds. */
    static final String STARTED = "(extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint";

    /** The end of the log: on a standby, of what it has applied. */
    public static final String LOG_END =
            "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END";

    private static final String FACTS = "SELECT pg_backend_pid(), " + STARTED
            + ", pg_is_in_recovery(), CASE WHEN current_setting('server_version_num')::int >= 170000 THEN"
            + " set_config('transaction_timeout', '0', false) END";

    public static final String APPLICATION = "lockstep";

    private static final Logger LOG = LoggerFactory.getLogger(PostgresConnections.class);
    private static final String OPTION_PREFIX = "database.";
    private static final int ANSWER_SECONDS = 30;
    private static final int PROBE_SECONDS = 5;

    private final SourceSettings settings;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();
    private final Watchdog watchdog = new Watchdog(Watchdog.INTERVAL);
    private final AtomicReference<@Nullable Instance> first = new AtomicReference<>();
    private volatile boolean closed;

    /**
     * What holds for all of one server's connections.
     *
     * @param pooled whether they go through a pooler, which may give each transaction another session
     */
    public record Instance(String started, boolean standby, boolean pooled) {}

    /** Something done on a connection that may take any time, and tells the wait whenever it hears from the server. */
    public interface LongWork<T> {
        T run(Watchdog.Wait waiting) throws SQLException;
    }

    /** Something done on a connection. */
    public interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    public PostgresConnections(SourceSettings settings) {
        this.settings = settings;
    }

    /** Each promotion begins a higher timeline. */
    public static OptionalLong rank(SourceSettings host) {
        try (PostgresConnections server = new PostgresConnections(host)) {
            return server.instance().standby()
                    ? OptionalLong.empty()
                    : OptionalLong.of(PrimaryFinder.rank(
                            Long.parseLong(
                                    server.row("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)")
                                            .text(0),
                                    16),
                            0));
        }
    }

    public SourceSettings settings() {
        return settings;
    }

    public Instance instance() {
        if (first.get() == null) {
            release(borrow());
        }
        return requireNonNull(first.get());
    }

    /** The driver's properties for every connection, Debezium's too. */
    public Map<String, String> driverProperties() {
        Map<String, String> properties = new HashMap<>();
        settings.options().forEach((key, value) -> {
            if (key.startsWith(OPTION_PREFIX)) {
                properties.put(key.substring(OPTION_PREFIX.length()), value);
            }
        });
        properties.putIfAbsent(
                "sslmode",
                properties.containsKey("sslrootcert")
                        ? "verify-ca"
                        : Loopback.is(settings.host()) ? "prefer" : "require");
        properties.putAll(Map.of(
                "user",
                settings.user(),
                "password",
                settings.password().reveal(),
                "connectTimeout",
                "10",
                "loginTimeout",
                "15",
                "socketTimeout",
                Integer.toString(ANSWER_SECONDS),
                "tcpKeepAlive",
                "true",
                "gssEncMode",
                "disable",
                "assumeMinServerVersion",
                "10",
                "ApplicationName",
                APPLICATION));
        return properties;
    }

    /** A connection on which the work throws is discarded: it may be in a transaction, or in the middle of a COPY. */
    public <T> T use(Work<T> work) {
        Connection connection = borrow();
        boolean clean = false;
        try {
            T result = work.run(connection);
            clean = true;
            return result;
        } catch (SQLException e) {
            if (String.valueOf(e.getSQLState()).startsWith("08")) {
                // What has broken or silenced this one has likely done so to those that lay idle.
                for (Connection other = idle.poll(); other != null; other = idle.poll()) {
                    discard(other);
                }
            }
            throw problem(e);
        } finally {
            if (clean) {
                release(connection);
            } else {
                discard(connection);
            }
        }
    }

    /** For work whose length depends on the data, or on other sessions. */
    public <T> T watched(Connection connection, LongWork<T> work) throws SQLException {
        String session = instance().pooled
                ? "usename = current_user AND pid <> pg_backend_pid()"
                : "pid = " + connection.unwrap(PGConnection.class).getBackendPID();
        String working = "SELECT FROM pg_stat_activity WHERE " + session
                + " AND state = 'active' AND coalesce(wait_event, '') NOT IN ('ClientRead', 'ClientWrite')";
        connection.setNetworkTimeout(Runnable::run, 0);
        try (Watchdog.Wait wait = watchdog.watch(() -> !probe(working).isEmpty(), () -> abort(connection))) {
            T result = work.run(wait);
            connection.setNetworkTimeout(Runnable::run, ANSWER_SECONDS * 1000);
            return result;
        }
    }

    public Watchdog watchdog() {
        return watchdog;
    }

    /** A query that is answered at once, or not at all. */
    public List<TextRow> probe(String sql) {
        return use(connection -> {
            connection.setNetworkTimeout(Runnable::run, PROBE_SECONDS * 1000);
            List<TextRow> rows = rows(connection, sql);
            connection.setNetworkTimeout(Runnable::run, ANSWER_SECONDS * 1000);
            return rows;
        });
    }

    public List<TextRow> rows(String sql) {
        return use(connection -> rows(connection, sql));
    }

    public TextRow row(String sql) {
        return rows(sql).get(0);
    }

    /** Runs any number of statements in one round trip, and returns the rows of all. */
    public static List<TextRow> rows(Connection connection, String sql) throws SQLException {
        List<TextRow> rows = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (boolean isResult = statement.execute(sql);
                    isResult || statement.getUpdateCount() >= 0;
                    isResult = statement.getMoreResults()) {
                if (isResult) {
                    collect(statement.getResultSet(), rows);
                }
            }
        }
        return rows;
    }

    private static void collect(ResultSet result, List<TextRow> rows) throws SQLException {
        int width = result.getMetaData().getColumnCount();
        while (result.next()) {
            List<String> values = new ArrayList<>(width);
            for (int i = 1; i <= width; i++) {
                values.add(Objects.requireNonNullElse(result.getString(i), ""));
            }
            rows.add(new TextRow(values));
        }
    }

    public Connection borrow() {
        Connection connection = idle.pollFirst();
        if (connection == null) {
            connection = connect();
            open.add(connection);
        }
        if (closed) {
            discard(connection);
            throw new Problem.Outage("The connections to " + this + " have been closed.", null);
        }
        return connection;
    }

    public void release(Connection connection) {
        idle.addFirst(connection);
    }

    public void discard(Connection connection) {
        open.remove(connection);
        abort(connection);
    }

    public static void abort(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("A connection to PostgreSQL was broken already", e);
        }
    }

    public Problem problem(Throwable error) {
        return PostgresErrors.explain(settings, error);
    }

    private Connection connect() {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setServerNames(new String[] {host()});
        source.setPortNumbers(new int[] {settings.port()});
        source.setDatabaseName(settings.database());

        Connection connection = null;
        try {
            source.setProperty("preferQueryMode", "simple");
            for (Map.Entry<String, String> property : driverProperties().entrySet()) {
                source.setProperty(property.getKey(), property.getValue());
            }
            connection = source.getConnection();
            PostgresPreflight.requireVersion(connection.getMetaData().getDatabaseMajorVersion(), this);
            setUp(connection);
            return connection;
        } catch (SQLException | Problem e) {
            if (connection != null) {
                abort(connection);
            }
            throw problem(e);
        }
    }

    /** Makes a session ready, and gives its process. Behind one address, each connection may reach another server. */
    public int setUp(Connection connection) throws SQLException {
        TextRow row = rows(connection, SETTINGS + FACTS).get(0);
        Instance now = new Instance(
                row.text(1),
                row.flag(2),
                row.integer(0) != connection.unwrap(PGConnection.class).getBackendPID());
        Instance before = first.compareAndExchange(null, now);
        if (before != null && !(before.started.equals(now.started) && before.standby == now.standby)) {
            throw new Problem.Outage(this + " has restarted or been promoted, or is another server now.", null);
        }
        return row.integer(0);
    }

    /** Opens a read-only transaction that has the session's settings. */
    public String begin(String isolation) {
        return "BEGIN READ ONLY ISOLATION LEVEL " + isolation + "; "
                + (instance().pooled ? SETTINGS.replace("SET ", "SET LOCAL ") : "");
    }

    /** As a JDBC URL wants it. */
    public String host() {
        return settings.host().matches("[^\\[].*:.*|:.*") ? "[" + settings.host() + "]" : settings.host();
    }

    /** Also breaks off the work that is under way. */
    @Override
    public void close() {
        closed = true;
        watchdog.close();
        for (Connection connection = idle.poll(); connection != null; connection = idle.poll()) {
            try {
                connection.close();
            } catch (SQLException e) {
                LOG.debug("A connection to PostgreSQL was broken already", e);
            }
        }
        open.forEach(this::discard);
    }

    @Override
    public String toString() {
        return "PostgreSQL at " + settings;
    }
}
