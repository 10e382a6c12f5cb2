package io.lockstep.source.postgres;

import static java.util.stream.Collectors.joining;

import io.lockstep.source.debezium.EmbeddedConnector;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/** pgoutput's stream on Debezium's replication connection. It confirms only the positions that have been saved. */
final class WalStream implements EmbeddedConnector.Tap {
    private static final int STATUS_MILLIS = 500;

    /** A reader that wakes for each message costs both ends more than the decoding. */
    private static final long GATHER_MILLIS = 2;

    /** The same in a backlog, which so many messages on end betray. */
    private static final long BACKLOG_GATHER_MILLIS = 20;

    private static final int BACKLOG_MESSAGES = 100;

    private final Names names;
    private final Opening opening;
    private final Consumer<ByteBuffer> messages;
    private final Consumer<Throwable> failures;
    private volatile @Nullable Connection connection;
    private volatile @Nullable PGReplicationStream stream;
    private volatile boolean closed;

    WalStream(Names names, Opening opening, Consumer<ByteBuffer> messages, Consumer<Throwable> failures) {
        this.names = names;
        this.opening = opening;
        this.messages = messages;
        this.failures = failures;
    }

    Lsn start() {
        return opening.position().lsn();
    }

    /**
     * A reader that waits for ClickHouse sends nothing, so the server must not time it out. With no timeout at all,
     * though, the server would look for a reply after each message that it sends.
     */
    void open(Connection replication) throws SQLException {
        connection = replication;
        if (closed) {
            return;
        }
        Server.rows(
                replication,
                Server.SESSION + "; SET wal_sender_timeout = '24d'; SET application_name = "
                        + Sql.text(Slot.application(names)));
        String publications = opening.publications().all().stream()
                .map(publication -> Sql.name(publication.name()).replace("'", "''"))
                .collect(joining(","));
        stream = replication
                .unwrap(PGConnection.class)
                .getReplicationAPI()
                .replicationStream()
                .logical()
                .withSlotName(Sql.name(names.slot()))
                .withStartPosition(LogSequenceNumber.valueOf(start().value()))
                .withSlotOption("proto_version", 1)
                .withSlotOption("publication_names", publications)
                .withSlotOption("messages", true)
                .withAutomaticFlush(false)
                .withStatusInterval(STATUS_MILLIS, TimeUnit.MILLISECONDS)
                .start();
    }

    /** Passes messages on until the stream is closed or fails. */
    void pump() throws SQLException {
        PGReplicationStream open = stream;
        try {
            for (long burst = 0; open != null && !closed; burst++) {
                ByteBuffer message = open.readPending();
                if (message == null) {
                    Pause.millis(burst < BACKLOG_MESSAGES ? GATHER_MILLIS : BACKLOG_GATHER_MILLIS);
                    burst = 0;
                    message = open.read();
                }
                if (message == null) {
                    throw new SQLException("The server ended the replication stream");
                }
                messages.accept(message);
            }
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            failed(e);
            throw e;
        }
    }

    /** The server hears of it with the next status message. */
    void confirm(Lsn saved) {
        PGReplicationStream open = stream;
        if (open != null) {
            open.setFlushedLSN(LogSequenceNumber.valueOf(saved.value()));
            open.setAppliedLSN(LogSequenceNumber.valueOf(saved.value()));
        }
    }

    @Override
    public void failed(Throwable cause) {
        if (!closed) {
            failures.accept(cause);
        }
    }

    void close() {
        closed = true;
        Connection open = connection;
        if (open != null) {
            Server.abort(open);
        }
    }
}
