package io.lockstep.source.postgres;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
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
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.postgresql.ds.PGSimpleDataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connections to one PostgreSQL database, all with the same session settings. Its errors come out as problems. */
final class Server implements AutoCloseable {
    /** Overrides every default that would change how a value prints or what a read returns, or cut the read short. */
    static final String SESSION = """
            SET timezone = 'UTC'; SET datestyle = 'ISO, MDY'; SET intervalstyle = 'postgres'; SET bytea_output = 'hex';
            SET extra_float_digits = 3; SET quote_all_identifiers = off; SET standard_conforming_strings = on;
            SET array_nulls = on; SET row_security = off; SET jit = off; SET max_parallel_workers_per_gather = 0;
            SET default_transaction_isolation = 'read committed'; SET default_transaction_read_only = off;
            SET synchronous_commit = local; SET statement_timeout = 0; SET lock_timeout = 0;
            SET idle_session_timeout = 0; SET idle_in_transaction_session_timeout = 0;
            SELECT set_config('transaction_timeout', '0', false)
            WHERE current_setting('server_version_num')::int >= 170000""";

    static final String APPLICATION = "lockstep";

    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    private static final String OPTION_PREFIX = "database.";
    private static final int ANSWER_SECONDS = 60;

    private final SourceSettings settings;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** Something done on a connection. */
    interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    Server(SourceSettings settings) {
        this.settings = settings;
    }

    /** The driver's properties for every connection, Debezium's too. */
    Map<String, String> driverProperties() {
        Map<String, String> properties = new HashMap<>();
        settings.options().forEach((key, value) -> {
            if (key.startsWith(OPTION_PREFIX)) {
                properties.put(key.substring(OPTION_PREFIX.length()), value);
            }
        });
        properties.putAll(Map.of(
                "user", settings.user(),
                "password", settings.password().reveal(),
                "connectTimeout", "10",
                "tcpKeepAlive", "true",
                "gssEncMode", "disable",
                "assumeMinServerVersion", "10",
                "ApplicationName", APPLICATION));
        return properties;
    }

    /** A connection on which the work throws is discarded: it may be in a transaction, or in the middle of a COPY. */
    <T> T use(Work<T> work) {
        Connection connection = borrow();
        boolean clean = false;
        try {
            T result = work.run(connection);
            clean = true;
            return result;
        } catch (SQLException e) {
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
    static <T> T patiently(Connection connection, Work<T> work) throws SQLException {
        connection.setNetworkTimeout(Runnable::run, 0);
        T result = work.run(connection);
        connection.setNetworkTimeout(Runnable::run, ANSWER_SECONDS * 1000);
        return result;
    }

    List<Cells> rows(String sql) {
        return use(connection -> rows(connection, sql));
    }

    Cells row(String sql) {
        return rows(sql).get(0);
    }

    /** Runs any number of statements in one round trip, and returns the rows of all. */
    static List<Cells> rows(Connection connection, String sql) throws SQLException {
        List<Cells> rows = new ArrayList<>();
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

    private static void collect(ResultSet result, List<Cells> rows) throws SQLException {
        int width = result.getMetaData().getColumnCount();
        while (result.next()) {
            List<String> values = new ArrayList<>(width);
            for (int i = 1; i <= width; i++) {
                values.add(Objects.requireNonNullElse(result.getString(i), ""));
            }
            rows.add(new Cells(values));
        }
    }

    Connection borrow() {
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

    void release(Connection connection) {
        idle.addFirst(connection);
    }

    void discard(Connection connection) {
        open.remove(connection);
        abort(connection);
    }

    static void abort(Connection connection) {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("A connection to PostgreSQL was broken already", e);
        }
    }

    Problem problem(Throwable error) {
        return Failures.explain(settings, error);
    }

    private Connection connect() {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setServerNames(new String[] {host()});
        source.setPortNumbers(new int[] {settings.port()});
        source.setDatabaseName(settings.database());
        source.setSocketTimeout(ANSWER_SECONDS);
        Connection connection = null;
        try {
            source.setProperty("preferQueryMode", "simple");
            for (Map.Entry<String, String> property : driverProperties().entrySet()) {
                source.setProperty(property.getKey(), property.getValue());
            }
            connection = source.getConnection();
            Preflight.requireVersion(connection.getMetaData().getDatabaseMajorVersion(), this);
            rows(connection, SESSION);
            return connection;
        } catch (SQLException | Problem e) {
            if (connection != null) {
                abort(connection);
            }
            throw problem(e);
        }
    }

    /** As a JDBC URL wants it. */
    String host() {
        return settings.host().matches("[^\\[].*:.*|:.*") ? "[" + settings.host() + "]" : settings.host();
    }

    /** Also breaks off the work that is under way. */
    @Override
    public void close() {
        closed = true;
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
