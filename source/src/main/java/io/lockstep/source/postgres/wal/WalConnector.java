package io.lockstep.source.postgres.wal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.debezium.config.Configuration;
import io.debezium.connector.postgresql.PostgresConnector;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresConnectorTask;
import io.debezium.connector.postgresql.PostgresSchema;
import io.debezium.connector.postgresql.connection.Lsn;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import io.debezium.connector.postgresql.connection.ReplicationConnection;
import io.debezium.connector.postgresql.connection.ReplicationStream;
import io.debezium.connector.postgresql.connection.WalPositionLocator;
import io.debezium.connector.postgresql.spi.SlotCreationResult;
import io.debezium.jdbc.JdbcConnection;
import io.lockstep.source.debezium.EmbeddedConnector;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PostgresConnections;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import org.apache.kafka.common.config.ConfigValue;

/**
 * Debezium's PostgreSQL connector, with its replication connection read by a {@link WalStream} instead of Debezium's
 * decoder. Only this class touches the connector's internals. Debezium instantiates it by name.
 */
public final class WalConnector extends PostgresConnector {
    /** The include list matches nothing, so Debezium reads no definitions. The caller has checked the position. */
    public static EmbeddedConnector start(PostgresConnections server, ObjectNames names, WalStream stream) {
        Map<String, String> properties = new HashMap<>();
        server.driverProperties().forEach((key, value) -> properties.put("database." + key, value));
        properties.put("connector.class", WalConnector.class.getName());
        properties.put("database.hostname", server.host());
        properties.put("database.port", Integer.toString(server.settings().port()));
        properties.put("database.dbname", URLEncoder.encode(server.settings().database(), UTF_8));
        properties.put("plugin.name", "pgoutput");
        properties.put("slot.name", names.slot());
        properties.put("publication.autocreate.mode", "disabled");
        properties.put("snapshot.mode", "no_data");
        properties.put("schema.include.list", "(?!)");
        properties.put("internal.log.position.check.enable", "false");
        // With lsn_proc in its offset, Debezium would first read the stream in search of that event.
        return EmbeddedConnector.start(properties, Map.of("lsn", stream.start().value(), "ts_usec", 0L), stream);
    }

    @Override
    public Class<RawTask> taskClass() {
        return RawTask.class;
    }

    /** {@code PostgresPreflight} has checked all of that, with better messages. */
    @Override
    protected void validateConnection(Map<String, ConfigValue> values, Configuration config) {}

    /** The connector's task. */
    public static final class RawTask extends PostgresConnectorTask {
        @Override
        protected ReplicationConnection buildReplicationConnection(
                PostgresConnection jdbc, PostgresSchema schema, PostgresConnectorConfig config) throws SQLException {
            return new RawConnection(
                    super.buildReplicationConnection(jdbc, schema, config), EmbeddedConnector.tap(WalStream.class));
        }
    }

    /** Leaves the slot and the publications alone: {@code WalStartup} has created them. */
    private record RawConnection(ReplicationConnection delegate, WalStream stream) implements ReplicationConnection {
        @Override
        public ReplicationStream startStreaming(WalPositionLocator locator) throws SQLException {
            stream.open(((JdbcConnection) delegate).connection());
            return new RawStream(stream);
        }

        @Override
        public ReplicationStream startStreaming(Lsn offset, WalPositionLocator locator) throws SQLException {
            return startStreaming(locator);
        }

        @Override
        public Optional<SlotCreationResult> createReplicationSlot() {
            return Optional.empty();
        }

        @Override
        public void initConnection() {}

        @Override
        public boolean isConnected() throws SQLException {
            return delegate.isConnected();
        }

        @Override
        public void reconnect() throws SQLException {
            throw new SQLException("A change stream never reconnects");
        }

        @Override
        public void close() throws SQLException {
            stream.close();
            ((JdbcConnection) delegate).close();
        }
    }

    /** Gives Debezium no message, and lets it confirm none. */
    private record RawStream(WalStream stream) implements ReplicationStream {
        @Override
        public void read(ReplicationMessageProcessor processor) throws SQLException {
            stream.pump();
        }

        @Override
        public boolean readPending(ReplicationMessageProcessor processor) throws SQLException {
            stream.pump();
            return false;
        }

        @Override
        public void flushLsn(Lsn lsn) {}

        @Override
        public Lsn lastReceivedLsn() {
            return startLsn();
        }

        @Override
        public Lsn startLsn() {
            return Lsn.valueOf(stream.start().value());
        }

        @Override
        public void startKeepAlive(ExecutorService executor) {
            executor.shutdown();
        }

        @Override
        public void stopKeepAlive() {}

        @Override
        public void close() {
            stream.close();
        }
    }
}
