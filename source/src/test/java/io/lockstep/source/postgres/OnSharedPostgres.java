package io.lockstep.source.postgres;

import io.lockstep.config.load.ConfigLoader;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.ServerOptions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A test with an empty database on the one server that all of them share. */
public abstract class OnSharedPostgres {
    public static final PostgresServer SERVER = PostgresServer.start(ServerOptions.DEFAULT.withTls());
    static final TableId T = new TableId("public", "t");

    private final List<AutoCloseable> opened = new ArrayList<>();

    @BeforeEach
    void reset() {
        SERVER.reset();
        sql("DROP ROLE IF EXISTS plain, other; ALTER SYSTEM RESET ALL; SELECT pg_reload_conf()");
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    public static String sql(String text) {
        return SERVER.sql(text);
    }

    /** Takes keys and values in turn. */
    public static PostgresSource source(String... settings) {
        Map<String, Object> keys = new HashMap<>(Map.of(
                "name", "test",
                "database.hostname", SERVER.host(),
                "database.port", SERVER.port(),
                "database.dbname", "app",
                "database.user", SERVER.user(),
                "database.password", SERVER.password(),
                "clickhouse.server.url", "127.0.0.1"));
        for (int i = 0; i < settings.length; i += 2) {
            keys.put(settings[i], settings[i + 1]);
        }
        return new PostgresSource(ConfigLoader.fromMap(keys).settings());
    }

    public StreamFollower follow(Source source, StreamStart start) {
        return closeLater(new StreamFollower(source, start));
    }

    public StreamFollower follow() {
        return follow(source(), new StreamStart.Fresh());
    }

    /** A session that has run this SQL, and is still open. */
    public Connection session(String text) throws SQLException {
        Connection connection = closeLater(SERVER.connect());
        PostgresConnections.rows(connection, text);
        return connection;
    }

    public <C extends AutoCloseable> C closeLater(C closeable) {
        opened.add(closeable);
        return closeable;
    }
}
