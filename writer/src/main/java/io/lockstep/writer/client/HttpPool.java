package io.lockstep.writer.client;

import com.clickhouse.client.api.Client;
import com.clickhouse.jdbc.ConnectionImpl;
import com.clickhouse.jdbc.DataSourceImpl;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.model.concurrent.Watchdog;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import javax.sql.DataSource;

/** The pool of connections to ClickHouse. None waits for a silent peer for longer than a minute. */
final class HttpPool implements AutoCloseable {
    /** For connecting, the TLS handshake and the pool's test of an idle connection. */
    private static final Duration HANDSHAKE = Duration.ofSeconds(8);

    private static final Duration PROBE = Duration.ofSeconds(5);
    private static final int SLICE_BYTES = 64 << 10;

    private final HikariDataSource pool;
    private final DataSource probes;
    private final Watchdog watchdog;

    interface PooledCall {
        void run(Client client, Watchdog.Wait wait) throws Exception;
    }

    HttpPool(ClickHouseSettings settings) {
        HikariConfig config = new HikariConfig();
        config.setDataSource(dataSource(settings, HANDSHAKE));
        config.setPoolName("clickhouse");
        config.setMinimumIdle(1);
        config.setMaximumPoolSize(128);
        config.setConnectionTimeout(15_000);
        this.pool = new HikariDataSource(config);
        this.probes = dataSource(settings, PROBE);
        this.watchdog = new Watchdog(Watchdog.INTERVAL);
    }

    private static DataSource dataSource(ClickHouseSettings settings, Duration timeout) {
        Properties options = new Properties();
        options.setProperty("connection_timeout", Long.toString(timeout.toMillis()));
        options.setProperty("socket_timeout", Long.toString(timeout.toMillis()));
        options.setProperty("socket_tcp_nodelay", "true");
        options.setProperty("compress", Boolean.toString(settings.compress()));
        // Or the driver asks for it, with a query that the user's profile can spoil. It decodes no value here.
        options.setProperty("server_time_zone", "UTC");
        options.putAll(settings.options());
        // The driver's own retries would resend an insert that was applied.
        options.setProperty("retry", "0");
        options.setProperty("user", settings.user());
        options.setProperty("password", settings.password().reveal());
        String host = settings.host().contains(":") ? "[" + settings.host() + "]" : settings.host();
        String scheme = settings.tls() ? "https" : "http";
        return new DataSourceImpl("jdbc:clickhouse:" + scheme + "://" + host + ":" + settings.port(), options);
    }

    /** @param running asks over another connection whether the server is working on this call */
    void use(Predicate<Client> running, PooledCall call) throws Exception {
        AtomicBoolean silent = new AtomicBoolean();
        try (Connection connection = pool.getConnection()) {
            Client client = connection.unwrap(ConnectionImpl.class).getClient();
            try (Watchdog.Wait wait = watchdog.watch(() -> probe(running), () -> {
                silent.set(true);
                client.close();
            })) {
                call.run(client, wait);
            } finally {
                if (silent.get()) {
                    pool.evictConnection(connection);
                }
            }
        } catch (Exception failure) {
            // What silenced one connection has likely silenced the idle ones, and testing each takes seconds.
            if (silent.get() || failure instanceof SQLTransientConnectionException) {
                pool.getHikariPoolMXBean().softEvictConnections();
            }
            throw silent.get() ? new SocketTimeoutException("the connection went silent") : failure;
        }
    }

    @Override
    public void close() {
        watchdog.close();
        pool.close();
    }

    private boolean probe(Predicate<Client> running) {
        try (Connection connection = probes.getConnection()) {
            return running.test(connection.unwrap(ConnectionImpl.class).getClient());
        } catch (SQLException unreachable) {
            return false;
        }
    }

    /** Lets the watchdog count only the time inside a read: the rest is spent by the caller. */
    static InputStream watched(InputStream reply, Watchdog.Wait wait) {
        return new FilterInputStream(reply) {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                wait.resume();
                int count = in.read(bytes, offset, length);
                wait.suspend();
                return count;
            }
        };
    }

    /** The same for a write. Slices show that a slow network still moves. */
    static OutputStream watched(OutputStream request, Watchdog.Wait wait) {
        return new FilterOutputStream(request) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                for (int done = 0; done < length; done += SLICE_BYTES) {
                    wait.resume();
                    out.write(bytes, offset + done, Math.min(SLICE_BYTES, length - done));
                }
                wait.suspend();
            }
        };
    }
}
