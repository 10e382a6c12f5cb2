package io.lockstep.source.mysql.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.mysql.cj.jdbc.NonRegisteringDriver;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.source.common.ConnectionPool;
import io.lockstep.source.common.DdlLockWatch;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.common.SessionLock;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connection pool for one MySQL server, with the same session settings on every connection. */
public final class MySqlConnections extends ConnectionPool {
    static final String SSL_MODE = "database.ssl.mode";

    private static final String TRUST_STORE = "database.ssl.truststore";

    private static final Map<String, String> DRIVER_NAMES = Map.of(
            "database.ssl.keystore.password", "clientCertificateKeyStorePassword",
            "database.ssl.truststore.password", "trustCertificateKeyStorePassword",
            "database.allowPublicKeyRetrieval", "allowPublicKeyRetrieval",
            "database.serverRSAPublicKeyFile", "serverRSAPublicKeyFile");
    private static final Map<String, String> DRIVER_FILES = Map.of(
            "database.ssl.keystore", "clientCertificateKeyStoreUrl",
            "database.ssl.truststore", "trustCertificateKeyStoreUrl");

    private final AtomicReference<@Nullable String> incarnation = new AtomicReference<>();
    private final boolean loopback;
    private volatile boolean clearText;

    public MySqlConnections(SourceSettings settings) {
        super(settings, MySqlErrors.POLICY);
        this.loopback = isLoopback(settings.host());
        this.clearText = loopback
                && !settings.options().containsKey(SSL_MODE)
                && !settings.options().containsKey(TRUST_STORE);
    }

    /** The server's UUID and start time, which tell it from any other server, and from itself after a restart. */
    public String incarnation() {
        if (incarnation.get() == null) {
            release(borrow());
        }
        return requireNonNull(incarnation.get());
    }

    /** The configured options, and the TLS mode that the first connection has chosen. */
    public Map<String, String> options() {
        Map<String, String> options = new HashMap<>(settings().options());
        if (clearText) {
            options.put(SSL_MODE, "disabled");
            options.put("database.allowPublicKeyRetrieval", "true");
        }
        options.putIfAbsent(
                SSL_MODE, options.containsKey(TRUST_STORE) ? "verify_ca" : loopback ? "preferred" : "required");
        return options;
    }

    /** A small result as text, with NULL as the empty string. */
    public List<List<String>> rows(String sql, String... parameters) {
        return use(connection -> watched(connection, waiting -> rows(connection, sql, parameters)));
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
        stream(connection, sql, new RowLimit(Integer.MAX_VALUE), rows);
    }

    /** The same for a table's rows. One above the limit throws an {@link OversizedRow}. */
    public void stream(Connection connection, String sql, RowLimit limit, Consumer<byte[] @Nullable []> rows)
            throws SQLException {
        watched(connection, waiting -> {
            StreamedResult.read(connection, sql, limit, waiting, row -> {
                waiting.suspend();
                rows.accept(row);
                waiting.resume();
            });
            return true;
        });
    }

    /** Kills the read on this connection if DDL comes to wait for the table's lock. */
    public DdlLockWatch.WatchedRead yieldToDdl(Connection connection, TableId table) {
        String kill = "KILL " + sessionId(connection);
        return yieldToDdl(connection, table, other -> isDdlWaiting(other, table), other -> rows(other, kill));
    }

    /** A new read queues behind waiting DDL, and so times out. */
    private static boolean isDdlWaiting(Connection connection, TableId table) {
        try {
            rows(connection, flavor(connection).briefSelect() + " 1 FROM " + MySqlQuote.table(table) + " LIMIT 0");
            return false;
        } catch (SQLException e) {
            return MySqlErrors.isTimeout(e);
        }
    }

    private static MySqlFlavor flavor(Connection connection) throws SQLException {
        return MySqlFlavor.of(connection.getMetaData().getDatabaseProductVersion());
    }

    @Override
    protected boolean isWorking(long session) {
        String query = "SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = " + session
                + " AND COMMAND = 'Query' AND IFNULL(STATE, '') NOT IN ('Sending to client', 'Writing to net')";
        return !probe(connection -> rows(connection, query)).isEmpty();
    }

    @Override
    protected SessionLock.LockSql lockSql(String pipeline) {
        // A lock's name has at most 64 characters, and ignores letter case.
        String name = "'lockstep:" + UUID.nameUUIDFromBytes(pipeline.getBytes(UTF_8)) + "'";
        return new SessionLock.LockSql(
                incarnation(),
                "SET wait_timeout = " + SessionLock.IDLE_SECONDS,
                "SELECT GET_LOCK(" + name + ", 0)",
                "SELECT IS_USED_LOCK(" + name + ") = CONNECTION_ID()",
                "SELECT RELEASE_LOCK(" + name + ")");
    }

    @Override
    protected Connection connect() throws SQLException {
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
                "user", settings().user(),
                "password", settings().password().reveal(),
                "connectTimeout", "10000",
                "socketTimeout", Integer.toString(SOCKET_TIMEOUT_MILLIS),
                "characterEncoding", "UTF-8",
                "connectionTimeZone", "UTC",
                "maintainTimeStats", "false",
                "maxAllowedPacket", Integer.toString(Integer.MAX_VALUE),
                "useLocalSessionState", "true",
                "connectionAttributes", "program_name:lockstep"));
        return new NonRegisteringDriver()
                .connect("jdbc:mysql://" + host() + ":" + settings().port(), properties);
    }

    /** TLS protects nothing on loopback and slows a copy, but the server or the account may insist on it. */
    @Override
    protected boolean adaptLogin(SQLException error) {
        if (!clearText || !MySqlErrors.mayNeedTls(error)) {
            return false;
        }
        clearText = false;
        return true;
    }

    @Override
    protected long initSession(Connection connection) throws SQLException {
        MySqlFlavor flavor = flavor(connection);
        for (String statement : flavor.session()) {
            rows(connection, statement);
        }
        List<String> identity = rows(connection, flavor.identityQuery()).get(0);
        String first = incarnation.compareAndExchange(null, identity.get(1));
        if (first != null && !first.equals(identity.get(1))) {
            throw new Problem.Outage(this + " has restarted, or is another server now.", null);
        }
        return Long.parseLong(identity.get(0));
    }
}
