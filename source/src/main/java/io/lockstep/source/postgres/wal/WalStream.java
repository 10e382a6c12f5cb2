package io.lockstep.source.postgres.wal;

import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.concurrent.Watchdog;
import io.lockstep.source.debezium.EmbeddedConnector;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.PostgresPause;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.stream.WalStart;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/** pgoutput's stream on Debezium's replication connection. It confirms only the positions that have been saved. */
public final class WalStream implements EmbeddedConnector.Tap {
    private static final int STATUS_MILLIS = 500;

    /** A reader that wakes for each message costs both ends more than the decoding. */
    private static final long GATHER_MILLIS = 2;

    /** The same in a backlog, which so many messages on end betray. */
    private static final long BACKLOG_GATHER_MILLIS = 20;

    private static final int BACKLOG_MESSAGES = 100;

    /** Debezium's start is slow on a busy machine. */
    private static final long START_NANOS = Duration.ofSeconds(20).toNanos();

    private final PostgresConnections server;
    private final ObjectNames names;
    private final WalStart opening;
    private final WalListener messages;
    private final Watchdog.Wait waiting;
    private final long begunAt = System.nanoTime();
    private volatile int sender;
    private final Lock reading = new ReentrantLock();
    private Lsn lastLogEnd = new Lsn(0);
    private final Consumer<Throwable> failures;
    private volatile @Nullable Connection connection;
    private volatile @Nullable PGReplicationStream stream;
    private volatile boolean closed;

    /** Is called on the stream's thread. */
    public interface WalListener {
        void accept(ByteBuffer message);

        /** On a standby: every transaction that commits before this place has been sent. */
        void idle(Lsn sent);
    }

    public WalStream(
            PostgresConnections server,
            ObjectNames names,
            WalStart opening,
            WalListener messages,
            Consumer<Throwable> failures) {
        this.server = server;
        this.names = names;
        this.opening = opening;
        this.messages = messages;
        this.failures = failures;
        this.waiting = server.watchdog()
                .watch(
                        this::isWorking,
                        () -> failed(new Problem.Outage(
                                "The replication connection to " + server + " has gone silent.", null)));
    }

    Lsn start() {
        return opening.position().lsn();
    }

    void open(Connection replication) throws SQLException {
        connection = replication;
        if (closed) {
            return;
        }
        int process = server.setUp(replication);
        long timeout = PostgresConnections.rows(
                        replication,
                        "SET application_name = " + PgSql.text(ReplicationSlot.application(names))
                                + "; SELECT setting FROM pg_settings WHERE name = 'wal_sender_timeout'")
                .get(0)
                .number(0);
        long interval = timeout == 0 ? STATUS_MILLIS : Math.min(STATUS_MILLIS, 1 + timeout / 6);
        // The driver's stream does not survive a timeout in the middle of a message.
        replication.setNetworkTimeout(Runnable::run, 0);
        String publications = opening.publications().names().replace("'", "''");
        stream = replication
                .unwrap(PGConnection.class)
                .getReplicationAPI()
                .replicationStream()
                .logical()
                .withSlotName(PgSql.name(names.slot()))
                .withStartPosition(LogSequenceNumber.valueOf(start().value()))
                .withSlotOption("proto_version", 1)
                .withSlotOption("publication_names", publications)
                .withSlotOption("messages", true)
                .withAutomaticFlush(false)
                .withStatusInterval(STATUS_MILLIS, TimeUnit.MILLISECONDS)
                .start();
        sender = server.instance().pooled()
                ? new ReplicationSlot(server, names)
                        .state()
                        .map(state -> (int) state.reader())
                        .orElse(process)
                : process;
        Threads.named("postgres-status").newThread(() -> report(interval)).start();
    }

    /** A reader that waits for ClickHouse would send nothing, and the server would take it for dead. */
    private void report(long intervalMillis) {
        try {
            for (PGReplicationStream open = stream; open != null && !closed; PostgresPause.millis(intervalMillis)) {
                if (reading.tryLock()) {
                    try {
                        open.forceUpdateStatus();
                    } finally {
                        reading.unlock();
                    }
                }
            }
        } catch (SQLException e) {
            failed(e);
        }
    }

    /** Whether the sender is decoding, or has told of all the log that there was when this was last asked. */
    private boolean isWorking() {
        PGReplicationStream open = stream;
        if (open == null || sender == 0) {
            return System.nanoTime() - begunAt < START_NANOS;
        }
        Lsn awaited = lastLogEnd;
        List<TextRow> rows = server.probe(
                "SELECT wait_event_type IN ('Client', 'Activity') AND wait_event <> 'WaitForStandbyConfirmation', "
                        + PostgresConnections.LOG_END + " FROM pg_stat_activity WHERE pid = " + sender);
        if (rows.isEmpty()) {
            return false;
        }
        lastLogEnd = Lsn.parse(rows.get(0).text(1));
        return !rows.get(0).flag(0)
                || !awaited.isAfter(new Lsn(open.getLastReceiveLSN().asLong()));
    }

    /** Passes messages on until the stream is closed or fails. */
    void pump() throws SQLException {
        PGReplicationStream open = stream;
        boolean standby = server.instance().standby();
        reading.lock();
        try {
            for (long burst = 0; open != null && !closed; burst++) {
                ByteBuffer message = open.readPending();
                if (message == null && standby) {
                    // The driver's own wait would not return for a keepalive, which alone tells how far the sender has
                    // come.
                    Lsn sent = new Lsn(open.getLastReceiveLSN().asLong());
                    PostgresPause.millis(BACKLOG_GATHER_MILLIS);
                    deliver(() -> messages.idle(sent));
                    continue;
                }
                if (message == null) {
                    PostgresPause.millis(burst < BACKLOG_MESSAGES ? GATHER_MILLIS : BACKLOG_GATHER_MILLIS);
                    burst = 0;
                    message = open.read();
                }
                if (message == null) {
                    throw new SQLException("The server ended the replication stream");
                }
                ByteBuffer received = message;
                waiting.suspend();
                deliver(() -> messages.accept(received));
                waiting.resume();
            }
        } catch (SQLException | RuntimeException | OutOfMemoryError e) {
            failed(e);
            throw e;
        } finally {
            reading.unlock();
        }
    }

    /** It may wait for ClickHouse, and meanwhile the connection is {@link #report}'s. */
    private void deliver(Runnable delivery) {
        reading.unlock();
        try {
            delivery.run();
        } finally {
            reading.lock();
        }
    }

    /** The server hears of it with the next status message. */
    public void confirm(Lsn saved) {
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

    public void close() {
        closed = true;
        waiting.close();
        Connection open = connection;
        if (open != null) {
            PostgresConnections.abort(open);
        }
    }
}
