package io.lockstep.source.mysql.read;

import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.Transaction;
import io.lockstep.model.source.Snapshot;
import io.lockstep.source.mysql.binlog.GtidEvent;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.server.BinlogFiles;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.Gtids;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;

/**
 * A consistent snapshot between two readings of the binlog's end. MySQL tells a snapshot's own position only under a
 * global lock, so the few transactions that were logged in between may or may not be in it.
 */
final class MySqlSnapshot implements Snapshot {
    private final MySqlConnections server;
    private final BinlogFiles binlogs;
    private final TableSelect select;
    private final String where;
    private final Runnable onSchemaChanged;
    private final BinlogPosition before;
    private final Connection connection;
    private volatile long after = Long.MAX_VALUE;

    /** A table that is not transactional has no snapshots, so the second reading waits until it has been read. */
    MySqlSnapshot(
            MySqlInstance mysql, boolean transactional, TableSelect select, String where, Runnable onSchemaChanged) {
        this.server = mysql.server();
        this.binlogs = mysql.binlogs();
        this.select = select;
        this.where = where;
        this.onSchemaChanged = onSchemaChanged;
        mysql.visibility().awaitDelivered();
        this.connection = server.borrow();
        try {
            // MariaDB lists a GTID before its transaction is committed.
            this.before = mysql.variables().isMariaDb() ? binlogs.end().with(null) : binlogs.end();
            if (before.gtids() == null) {
                mysql.visibility().awaitLogged();
            }
            MySqlConnections.rows(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
            if (transactional) {
                after = binlogs.end().place();
            }
        } catch (SQLException | Problem e) {
            server.discard(connection);
            throw server.problem(e);
        }
    }

    @Override
    public void read(Consumer<Row> rows) {
        try {
            select.run(connection, where, rows);
        } catch (SQLException | Problem.SchemaChanged e) {
            Problem problem = server.problem(e);
            if (problem instanceof Problem.SchemaChanged) {
                onSchemaChanged.run();
            }
            throw problem;
        }
        if (after == Long.MAX_VALUE) {
            after = binlogs.end().place();
        }
    }

    @Override
    public Holds holds(Transaction transaction) {
        if (transaction.place() >= after) {
            return Holds.NO;
        }
        Gtids committed = before.gtids();
        boolean earlier = transaction.place() < before.place()
                && (committed == null
                        || !GtidEvent.isGtid(transaction.id())
                        || committed.contains(Gtids.parse(transaction.id())));
        return earlier ? Holds.YES : Holds.UNKNOWN;
    }

    @Override
    public void close() {
        server.discard(connection);
    }
}
