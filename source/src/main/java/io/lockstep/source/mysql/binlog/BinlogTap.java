package io.lockstep.source.mysql.binlog;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.deserialization.ChecksumType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.debezium.connector.mysql.MySqlStreamingChangeEventSource;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.lockstep.config.SourceSettings;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.debezium.EmbeddedConnector;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.BinlogPosition.BinlogFile;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.logging.Level;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has Debezium's MySQL connector open a replication connection, and reads that connection in the connector's place. All
 * that rests on the connector's internals is here.
 */
final class BinlogTap implements EmbeddedConnector.Tap, BinlogConnection {
    private static final Logger LOG = LoggerFactory.getLogger(BinlogTap.class);
    /** Kept in a field, since a logger that is garbage-collected loses its level. */
    private static final java.util.logging.Logger CLIENT_LOG =
            java.util.logging.Logger.getLogger(BinaryLogClient.class.getPackageName());

    private static final Map<String, String> FIXED = Map.of(
            "connector.class", BinlogConnector.class.getName(),
            "snapshot.mode", "configuration_based",
            "snapshot.mode.configuration.based.start.stream", "true",
            "snapshot.locking.mode", "none",
            "schema.history.internal", BinlogConnector.NoSchemaHistory.class.getName(),
            "log.position.check.enabled", "false",
            "gtid.ignore.on.recovery", "true",
            "connect.keep.alive", "false",
            "database.connectionTimeZone", "UTC");

    private final BinlogPosition start;
    private final RowLimit limit;
    private final Consumer<BinlogEvent> events;
    private final Consumer<Throwable> failure;
    private final Socket socket = new Socket();
    private final EmbeddedConnector connector;

    /** Connects in the background. Events and failures are reported on the connector's threads. */
    BinlogTap(
            MySqlConnections server,
            String serverId,
            BinlogPosition start,
            RowLimit limit,
            Consumer<BinlogEvent> events,
            Consumer<Throwable> failure) {
        this.start = start;
        this.limit = limit;
        this.events = events;
        this.failure = failure;
        SourceSettings source = server.settings();
        Map<String, String> properties = new HashMap<>(server.options());
        properties.put("database.server.id", serverId);
        properties.putAll(FIXED);
        properties.put("database.socketTimeout", Integer.toString(SILENCE_MILLIS));
        properties.putAll(Map.of(
                "database.hostname", server.host(),
                "database.port", Integer.toString(source.port()),
                "database.user", source.user(),
                "database.password", source.password().reveal()));
        BinlogFile file = start.file();
        Map<String, Object> offset = Map.of("file", file == null ? "" : file.name(), "pos", start.requestableOffset());
        connector = EmbeddedConnector.start(properties, offset, this);
    }

    @Override
    public void beforeStreaming(ChangeEventSourceCoordinator<?, ?> coordinator) {
        BinaryLogClient client = ((MySqlStreamingChangeEventSource)
                        coordinator.getStreamingSource().orElseThrow())
                .getBinaryLogClient();
        // The client prints to the console by itself, and its failures are reported here anyway.
        CLIENT_LOG.setLevel(Level.OFF);
        if (start.file() == null) {
            client.setGtidSet(String.valueOf(start.gtids()));
        }
        client.setHeartbeatInterval(HEARTBEAT_MILLIS);
        client.setNetWriteTimeout(WRITE_TIMEOUT_SECONDS);
        client.setSocketFactory(this::timedSocket);
        client.setEventDeserializer(new RawEventDeserializer());
    }

    private Socket timedSocket() throws SocketException {
        socket.setSoTimeout(SILENCE_MILLIS);
        return socket;
    }

    @Override
    public void failed(Throwable cause) {
        failure.accept(new IOException("the replication connection failed", cause));
    }

    @Override
    public void close() {
        connector.close();
        try {
            socket.close();
        } catch (IOException e) {
            LOG.debug("The replication connection was broken already", e);
        }
    }

    /** Asked for the first event, it reads them all: the client would gather a compressed transaction in memory. */
    private final class RawEventDeserializer extends EventDeserializer {
        private boolean checksums;

        @Override
        @SuppressWarnings("deprecation") // the client still calls it
        public void setChecksumType(ChecksumType type) {
            checksums = type != ChecksumType.NONE;
        }

        @Override
        public Event nextEvent(ByteArrayInputStream connection) throws IOException {
            try {
                new BinlogEventReader(checksums, limit, events).run(connection);
            } catch (IOException | RuntimeException | Error e) {
                failure.accept(e);
            }
            throw new EOFException("The change stream has ended.");
        }
    }
}
