package io.lockstep.source.mysql.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.mysql.cj.jdbc.NonRegisteringDriver;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Watchdog;
import io.lockstep.source.common.DdlLockWatch;
import io.lockstep.source.common.Loopback;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connections to one MySQL server, all with the same session settings. Its errors come out as problems. */
public final class MySqlConnections implements AutoCloseable {
    static final String SSL_MODE = "database.ssl.mode";

    private static final Logger LOG = LoggerFactory.getLogger(MySqlConnections.class);
    private static final int ANSWER_MILLIS = 30_000;
    private static final int PROBE_MILLIS = 5_000;
    private static final String TRUST_STORE = "database.ssl.truststore";

    /** Both times are those of the statement's start, so their difference is exact. */
    private static final String IDENTITY = """
    SELECT CONNECTION_ID(), CONCAT(@@server_uuid, ' since ', UNIX_TIMESTAMP() - VARIABLE_VALUE)
    FROM performance_schema.global_status WHERE VARIABLE_NAME = 'Uptime'""";

    private static final Map<String, String> DRIVER_NAMES = Map.of(
            "database.ssl.keystore.password", "clientCertificateKeyStorePassword",
            "database.ssl.truststore.password", "trustCertificateKeyStorePassword",
            "database.allowPublicKeyRetrieval", "allowPublicKeyRetrieval",
            "database.serverRSAPublicKeyFile", "serverRSAPublicKeyFile");
    private static final Map<String, String> DRIVER_FILES = Map.of(
            "database.ssl.keystore", "clientCertificateKeyStoreUrl",
            "database.ssl.truststore", "trustCertificateKeyStoreUrl");

    /**
     * Overrides every server default that would change what a read returns. A read that is stalled, as by an outage of
     * ClickHouse, is ended after five minutes: it would hold up DDL.
     */
    private static final String SESSION = """
            SET character_set_results = utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES',
                transaction_isolation = 'REPEATABLE-READ', transaction_read_only = ON, autocommit = ON,
                completion_type = NO_CHAIN, sql_select_limit = 18446744073709551615, sql_big_selects = ON,
                sql_auto_is_null = OFF, max_execution_time = 0, cte_max_recursion_depth = 1000,
                range_optimizer_max_mem_size = 67108864, net_write_timeout = 300, wait_timeout = 86400
                /*!80030 , show_gipk_in_create_table_and_information_schema = ON */""";

    private final SourceSettings settings;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    /** With the id of each one's thread on the server. */
    private final Map<Connection, String> open = new ConcurrentHashMap<>();

    private final Watchdog watchdog = new Watchdog(Watchdog.INTERVAL);
    private final DdlLockWatch locks = new DdlLockWatch();
    private final AtomicReference<@Nullable String> incarnation = new AtomicReference<>();
    private final boolean loopback;
    private volatile boolean plain;
    private volatile boolean closed;

    /** Something done on a connection. */
    public interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    public MySqlConnections(SourceSettings settings) {
        this.settings = settings;
        this.loopback = Loopback.is(settings.host());
        this.plain = loopback
                && !settings.options().containsKey(SSL_MODE)
                && !settings.options().containsKey(TRUST_STORE);
    }

    public SourceSettings settings() {
        return settings;
    }

    /** Tells this run of this server from any other. */
    public String incarnation() {
        if (incarnation.get() == null) {
            release(borrow());
        }
        return requireNonNull(incarnation.get());
    }

    /** As a URL writes it. */
    public String host() {
        return settings.host().contains(":") ? "[" + settings.host() + "]" : settings.host();
    }

    /** The configured options, and the TLS mode that the first connection has settled on. */
    public Map<String, String> options() {
        Map<String, String> options = new HashMap<>(settings.options());
        if (plain) {
            options.put(SSL_MODE, "disabled");
            options.put("database.allowPublicKeyRetrieval", "true");
        }
        options.putIfAbsent(
                SSL_MODE, options.containsKey(TRUST_STORE) ? "verify_ca" : loopback ? "preferred" : "required");
        return options;
    }

    /** A connection on which the work throws is discarded: it may be in the middle of a result. */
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

    /** A small result as text, with NULL as the empty string. */
    public List<List<String>> rows(String sql, String... parameters) {
        return use(connection -> {
            Watchdog.Wait waiting = watch(connection);
            try {
                return rows(connection, sql, parameters);
            } finally {
                endWatch(connection, waiting);
            }
        });
    }

    public String value(String sql, String... parameters) {
        return rows(sql, parameters).get(0).get(0);
    }

    public static List<List<String>> rows(Connection connection, String sql, String... parameters) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setString(i + 1, parameters[i]);
            }
            if (statement.execute()) {
                ResultSet result = statement.getResultSet();
                int width = result.getMetaData().getColumnCount();
                while (result.next()) {
                    List<String> row = new ArrayList<>(width);
                    for (int i = 1; i <= width; i++) {
                        byte[] bytes = result.getBytes(i);
                        row.add(bytes == null ? "" : new String(bytes, UTF_8));
                    }
                    rows.add(row);
                }
            }
        }
        return rows;
    }

    /**
     * Reads a result row by row, however long the server takes to find one. If this throws, the caller discards the
     * connection, which is quicker than reading all the rest.
     */
    public void stream(Connection connection, String sql, Consumer<byte[] @Nullable []> rows) throws SQLException {
        Watchdog.Wait waiting = watch(connection);
        try {
            StreamedResult.read(connection, sql, row -> {
                waiting.suspend();
                rows.accept(row);
                waiting.resume();
            });
        } finally {
            endWatch(connection, waiting);
        }
    }

    /** Has a read on this connection give way to DDL. A new read of the table would queue behind that. */
    public DdlLockWatch.WatchedRead yieldToDdl(Connection connection, TableId table) {
        String thread = open.get(connection);
        return locks.watch(
                table,
                () -> use(other -> {
                    try {
                        rows(
                                other,
                                "SELECT /*+ MAX_EXECUTION_TIME(300) */ 1 FROM " + MySqlQuote.table(table) + " LIMIT 0");
                        return false;
                    } catch (SQLException e) {
                        return e.getErrorCode() == MySqlErrors.QUERY_TIMEOUT;
                    }
                }),
                () -> {
                    try {
                        probe("KILL " + thread);
                    } finally {
                        discard(connection);
                    }
                });
    }

    /** In place of the socket's timeout, which cannot tell a long query from a silent server. */
    private Watchdog.Wait watch(Connection connection) throws SQLException {
        String working = "SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = " + open.get(connection)
                + " AND COMMAND = 'Query' AND NOT STATE <=> 'Sending to client'";
        connection.setNetworkTimeout(Runnable::run, 0);
        return watchdog.watch(() -> !probe(working).isEmpty(), () -> discard(connection));
    }

    private static void endWatch(Connection connection, Watchdog.Wait waiting) throws SQLException {
        waiting.close();
        if (!connection.isClosed()) {
            connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
        }
    }

    private List<List<String>> probe(String sql) {
        return use(connection -> {
            connection.setNetworkTimeout(Runnable::run, PROBE_MILLIS);
            List<List<String>> rows = rows(connection, sql);
            connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
            return rows;
        });
    }

    public Connection borrow() {
        Connection connection = idle.pollFirst();
        if (connection == null) {
            connection = connect();
        }
        if (closed) {
            discard(connection);
            throw new Problem.Outage("The connections to MySQL at " + settings + " have been closed.", null);
        }
        return connection;
    }

    void release(Connection connection) {
        idle.addFirst(connection);
    }

    public void discard(Connection connection) {
        open.remove(connection);
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("A connection to MySQL was broken already", e);
        }
    }

    public Problem problem(SQLException error) {
        return MySqlErrors.explain(settings, error);
    }

    private Connection connect() {
        try {
            return logIn();
        } catch (SQLException e) {
            // TLS protects nothing on loopback and slows a copy, but the server or the account may insist on it.
            if (plain && MySqlErrors.mayNeedTls(e)) {
                plain = false;
                return connect();
            }
            throw problem(e);
        }
    }

    private Connection logIn() throws SQLException {
        Connection connection =
                new NonRegisteringDriver().connect("jdbc:mysql://" + host() + ":" + settings.port(), properties());
        try {
            rows(connection, SESSION);
            List<String> identity = rows(connection, IDENTITY).get(0);
            String first = incarnation.compareAndExchange(null, identity.get(1));
            if (first != null && !first.equals(identity.get(1))) {
                throw new Problem.Outage(this + " has restarted, or is another server now.", null);
            }
            open.put(connection, identity.get(0));
            return connection;
        } catch (SQLException | Problem e) {
            discard(connection);
            throw e;
        }
    }

    private Properties properties() {
        Properties properties = new Properties();
        options().forEach((key, value) -> {
            if (key.equals(SSL_MODE)) {
                properties.put("sslMode", value.toUpperCase(Locale.ROOT));
            } else if (DRIVER_NAMES.containsKey(key)) {
                properties.put(DRIVER_NAMES.get(key), value);
            } else if (DRIVER_FILES.containsKey(key)) {
                properties.put(DRIVER_FILES.get(key), Path.of(value).toUri().toString());
            }
        });
        // Reading ahead costs a system call more for each buffer.
        properties.putAll(Map.of("useReadAheadInput", "false", "useUnbufferedInput", "false"));
        properties.putAll(Map.of(
                "user", settings.user(),
                "password", settings.password().reveal(),
                "connectTimeout", "10000",
                "socketTimeout", Integer.toString(ANSWER_MILLIS),
                "characterEncoding", "UTF-8",
                "connectionTimeZone", "UTC",
                "maintainTimeStats", "false",
                "maxAllowedPacket", Integer.toString(Integer.MAX_VALUE),
                "useLocalSessionState", "true",
                "connectionAttributes", "program_name:lockstep"));
        return properties;
    }

    /** Also breaks off the work that is under way. */
    @Override
    public void close() {
        closed = true;
        watchdog.close();
        locks.close();
        for (Connection connection = idle.poll(); connection != null; connection = idle.poll()) {
            try {
                connection.close();
            } catch (SQLException e) {
                LOG.debug("A connection to MySQL was broken already", e);
            }
        }
        open.keySet().forEach(this::discard);
    }

    @Override
    public String toString() {
        return "MySQL at " + settings;
    }
}
