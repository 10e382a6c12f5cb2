package io.lockstep.source.mysql.binlog;

import static java.util.Objects.requireNonNull;

import io.lockstep.model.concurrent.Threads;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.mysql.connection.BinlogRequest;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.server.BinlogPosition;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Reads MariaDB's binlog over one of the pool's connections. Debezium's MySQL connector refuses MariaDB, and its MariaDB
 * connector needs a driver that is under the LGPL.
 */
final class MariaDbConnection implements BinlogConnection {
    /** At a lower capability, the server would leave out the GTIDs. */
    private static final String SESSION =
            "SET @mariadb_slave_capability = 4, @master_binlog_checksum = @@global.binlog_checksum,"
                    + " @master_heartbeat_period = " + TimeUnit.MILLISECONDS.toNanos(HEARTBEAT_MILLIS)
                    + ", net_write_timeout = " + WRITE_TIMEOUT_SECONDS;

    private final MySqlConnections server;
    private final Connection connection;
    private volatile boolean closed;

    MariaDbConnection(
            MySqlConnections server,
            String serverId,
            BinlogPosition start,
            RowLimit limit,
            Consumer<BinlogEvent> events,
            Consumer<Throwable> failure) {
        this.server = server;
        this.connection = server.borrow();
        Threads.named("binlog")
                .newThread(() -> {
                    try {
                        read(Long.parseLong(serverId), start, limit, events);
                    } catch (SQLException | IOException | RuntimeException | Error e) {
                        if (!closed) {
                            failure.accept(e);
                        }
                    }
                })
                .start();
    }

    private void read(long serverId, BinlogPosition start, RowLimit limit, Consumer<BinlogEvent> events)
            throws SQLException, IOException {
        connection.setNetworkTimeout(Runnable::run, SILENCE_MILLIS);
        MySqlConnections.rows(connection, SESSION);
        boolean checksums = !MySqlConnections.rows(connection, "SELECT @master_binlog_checksum")
                .get(0)
                .get(0)
                .equals("NONE");
        InputStream input = BinlogRequest.send(
                connection, serverId, requireNonNull(start.file()).name(), start.requestableOffset());
        new BinlogEventReader(checksums, limit, events).run(input);
    }

    @Override
    public void close() {
        closed = true;
        server.discard(connection);
    }
}
