package io.lockstep.source.mysql.binlog;

import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** A replication connection, which connects and reports its events and its failure on threads of its own. */
public sealed interface BinlogConnection extends AutoCloseable permits BinlogTap, MariaDbConnection {
    int HEARTBEAT_MILLIS = 1_000;
    int SILENCE_MILLIS = 30_000;

    /** A paused pipeline reads nothing, and the server should wait for it. */
    long WRITE_TIMEOUT_SECONDS = 86_400;

    static BinlogConnection open(
            MySqlInstance mysql, BinlogPosition start, Consumer<BinlogEvent> events, Consumer<Throwable> failure) {
        // The server drops an older connection that has the same id.
        String id = mysql.server()
                .options()
                .getOrDefault(
                        "database.server.id",
                        Long.toString(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31)));
        return mysql.variables().isMariaDb()
                ? new MariaDbConnection(mysql.server(), id, start, mysql.rowLimit(), events, failure)
                : new BinlogTap(mysql.server(), id, start, mysql.rowLimit(), events, failure);
    }

    @Override
    void close();
}
