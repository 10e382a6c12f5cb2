package io.lockstep.source.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.jdbc.NonRegisteringDriver;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import java.net.InetAddress;
import java.net.UnknownHostException;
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
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connections to one MySQL server, all with the same session settings. Its errors come out as problems. */
final class Server implements AutoCloseable {
    static final String SSL_MODE = "database.ssl.mode";

    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    private static final int ANSWER_MILLIS = 60_000;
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
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();
    private volatile boolean plain;
    private volatile boolean closed;

    /** Something done on a connection. */
    interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    Server(SourceSettings settings) {
        this.settings = settings;
        this.plain = !settings.options().containsKey(SSL_MODE) && isLoopback(settings.host());
    }

    private static boolean isLoopback(String host) {
        try {
            return InetAddress.getByName(host).isLoopbackAddress();
        } catch (UnknownHostException reportedOnConnecting) {
            return false;
        }
    }

    /** As a URL writes it. */
    String host() {
        return settings.host().contains(":") ? "[" + settings.host() + "]" : settings.host();
    }

    /** The configured options, and the TLS mode that the first connection has settled on. */
    Map<String, String> options() {
        Map<String, String> options = new HashMap<>(settings.options());
        if (plain) {
            options.put(SSL_MODE, "disabled");
            options.put("database.allowPublicKeyRetrieval", "true");
        }
        return options;
    }

    /** A connection on which the work throws is discarded: it may be in the middle of a result. */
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

    /** A small result as text, with NULL as the empty string. */
    List<List<String>> rows(String sql, String... parameters) {
        return use(connection -> rows(connection, sql, parameters));
    }

    String value(String sql, String... parameters) {
        return rows(sql, parameters).get(0).get(0);
    }

    static List<List<String>> rows(Connection connection, String sql, String... parameters) throws SQLException {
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
    static void stream(Connection connection, String sql, Consumer<byte[] @Nullable []> rows) throws SQLException {
        connection.setNetworkTimeout(Runnable::run, 0);
        StreamedResult.read(connection, sql, rows);
        connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
    }

    Connection borrow() {
        Connection connection = idle.pollFirst();
        if (connection == null) {
            connection = connect();
            open.add(connection);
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

    void discard(Connection connection) {
        open.remove(connection);
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("A connection to MySQL was broken already", e);
        }
    }

    Problem problem(SQLException error) {
        return Failures.explain(settings, error);
    }

    private Connection connect() {
        try {
            return logIn();
        } catch (SQLException e) {
            // TLS protects nothing on loopback and slows a copy, but the server or the account may insist on it.
            if (plain && Failures.mayNeedTls(e)) {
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
            return connection;
        } catch (SQLException e) {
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
        for (Connection connection = idle.poll(); connection != null; connection = idle.poll()) {
            try {
                connection.close();
            } catch (SQLException e) {
                LOG.debug("A connection to MySQL was broken already", e);
            }
        }
        open.forEach(this::discard);
    }

    @Override
    public String toString() {
        return "MySQL at " + settings;
    }
}
