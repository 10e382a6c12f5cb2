package io.lockstep.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.source.common.ConnectionPool;
import io.lockstep.source.common.SessionLock;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGSimpleDataSource;

/** The connection pool for one PostgreSQL database, with the same session settings on every connection. */
public final class PostgresConnections extends ConnectionPool {
    /** The end of the log: on a standby, of what it has applied. */
    public static final String LOG_END =
            "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END";

    public static final String APPLICATION = "lockstep";

    /** Overrides every default that would change how a value prints or what a read returns, or cut the read short. */
    private static final String SETTINGS = """
            SET timezone = 'UTC'; SET datestyle = 'ISO, MDY'; SET intervalstyle = 'postgres'; SET bytea_output = 'hex';
            SET extra_float_digits = 3; SET quote_all_identifiers = off; SET standard_conforming_strings = on;
            SET array_nulls = on; SET row_security = off; SET jit = off; SET max_parallel_workers_per_gather = 0;
            SET default_transaction_isolation = 'read committed'; SET default_transaction_read_only = off;
            SET synchronous_commit = local; SET statement_timeout = 0; SET lock_timeout = 0;
            SET idle_session_timeout = 0; SET idle_in_transaction_session_timeout = 0;""";

    private static final String INSTANCE = """
            SELECT pg_backend_pid(), (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint,
                pg_is_in_recovery(), CASE WHEN current_setting('server_version_num')::int >= 170000
                    THEN set_config('transaction_timeout', '0', false) END""";

    private static final String OPTION_PREFIX = "database.";
    private static final int OLDEST_VERSION = 14;

    private final AtomicReference<@Nullable Instance> first = new AtomicReference<>();

    /**
     * The running server that all of the pool's connections reach.
     *
     * @param started its start time, in microseconds
     * @param pooled whether the connections go through a pooler, which may give each transaction another session
     */
    public record Instance(String started, boolean standby, boolean pooled) {}

    public PostgresConnections(SourceSettings settings) {
        super(settings, PostgresErrors.POLICY);
    }

    public Instance instance() {
        if (first.get() == null) {
            release(borrow());
        }
        return requireNonNull(first.get());
    }

    public SourceIdentity identity() {
        TextRow row = row("SELECT system_identifier, current_database() FROM pg_control_system()");
        return new SourceIdentity(
                "database " + row.text(1) + " of " + this, Set.of(row.text(0) + "/" + row.text(1)), instance().started);
    }

    /** The driver's properties for every connection, Debezium's too. */
    public Map<String, String> driverProperties() {
        Map<String, String> properties = new HashMap<>();
        settings().options().forEach((key, value) -> {
            if (key.startsWith(OPTION_PREFIX)) {
                properties.put(key.substring(OPTION_PREFIX.length()), value);
            }
        });
        properties.putIfAbsent(
                "sslmode",
                properties.containsKey("sslrootcert")
                        ? "verify-ca"
                        : isLoopback(settings().host()) ? "prefer" : "require");
        properties.putAll(Map.of(
                "user", settings().user(),
                "password", settings().password().reveal(),
                "connectTimeout", "10",
                "loginTimeout", "15",
                "socketTimeout", Integer.toString(SOCKET_TIMEOUT_MILLIS / 1000),
                "tcpKeepAlive", "true",
                "gssEncMode", "disable",
                "assumeMinServerVersion", "10"));
        properties.put("ApplicationName", APPLICATION);
        return properties;
    }

    /** The SQL that opens a read-only transaction with the session's settings, also behind a pooler. */
    public String begin(String isolation) {
        return "BEGIN READ ONLY ISOLATION LEVEL " + isolation + "; "
                + (instance().pooled ? SETTINGS.replace("SET ", "SET LOCAL ") : "");
    }

    /** For a query that is answered at once, or not at all. */
    public List<TextRow> probe(String sql) {
        return probe(connection -> rows(connection, sql));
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

    /** Behind a pooler the session is not known, so any other of this user's counts. */
    @Override
    protected boolean isWorking(long session) {
        String which = instance().pooled ? "usename = current_user AND pid <> pg_backend_pid()" : "pid = " + session;
        String query = "SELECT FROM pg_stat_activity WHERE " + which
                + " AND state = 'active' AND coalesce(wait_event, '') NOT IN ('ClientRead', 'ClientWrite')";
        return !probe(query).isEmpty();
    }

    /** An advisory lock lasts as long as its session. Behind a pooler that is not this process's, so none is taken. */
    @Override
    protected SessionLock.LockSql lockSql(String pipeline) {
        String alive = "SELECT true";
        if (instance().pooled) {
            return new SessionLock.LockSql("", alive, alive, alive, alive);
        }
        UUID key = UUID.nameUUIDFromBytes(("lockstep:" + pipeline).getBytes(UTF_8));
        return new SessionLock.LockSql(
                identity().ids() + " since " + instance().started,
                "SET idle_session_timeout = '" + SessionLock.IDLE_SECONDS + "s'",
                "SELECT pg_try_advisory_lock(" + key.getMostSignificantBits() + ")",
                alive,
                "SELECT pg_advisory_unlock_all()");
    }

    @Override
    protected Connection connect() throws SQLException {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setServerNames(new String[] {host()});
        source.setPortNumbers(new int[] {settings().port()});
        source.setDatabaseName(settings().database());
        source.setProperty("preferQueryMode", "simple");
        for (Map.Entry<String, String> property : driverProperties().entrySet()) {
            source.setProperty(property.getKey(), property.getValue());
        }
        return source.getConnection();
    }

    @Override
    protected long initSession(Connection connection) throws SQLException {
        int major = connection.getMetaData().getDatabaseMajorVersion();
        if (major < OLDEST_VERSION) {
            throw new Problem.Refusal(
                    this + " is version " + major + ". Upgrade it to " + OLDEST_VERSION + " or later.");
        }
        return setUp(connection);
    }

    /** Applies the session settings, also to a connection that Debezium has made, and returns its backend's pid. */
    public int setUp(Connection connection) throws SQLException {
        TextRow row = rows(connection, SETTINGS + INSTANCE).get(0);
        boolean pooled = row.integer(0) != connection.unwrap(PGConnection.class).getBackendPID();
        Instance now = new Instance(row.text(1), row.flag(2), pooled);
        Instance before = first.compareAndExchange(null, now);
        if (before != null && !(before.started.equals(now.started) && before.standby == now.standby)) {
            throw new Problem.Outage(this + " has restarted or been promoted, or is another server now.", null);
        }
        return row.integer(0);
    }
}
