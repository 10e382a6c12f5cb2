package io.lockstep.source.mysql.stream;

import io.lockstep.config.Settings;
import io.lockstep.ddl.Passwords;
import io.lockstep.ddl.apply.DmlTargets;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Transaction;
import io.lockstep.source.common.ParallelDecoder;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.binlog.BinlogEvent;
import io.lockstep.source.mysql.binlog.GtidEvent;
import io.lockstep.source.mysql.binlog.QueryEvent;
import io.lockstep.source.mysql.schema.MySqlDdlHandler;
import io.lockstep.source.mysql.schema.MySqlState;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.schema.StatementTargets;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.value.ServerCharsets;
import io.lockstep.source.mysql.value.Temporals;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns binlog events into changes, transaction by transaction. Events arrive on the replication thread, and requests
 * for watermarks on another.
 */
final class BinlogEventHandler {
    /** Prefix of the state keys that hold prepared XA transactions. */
    static final String PREPARED_XA = "xa ";

    private static final Logger LOG = LoggerFactory.getLogger(BinlogEventHandler.class);
    private static final String UNLOGGED = "a change for which the log has no statement";
    private static final Pattern XA = Pattern.compile("XA (START|END|COMMIT|ROLLBACK) (.*)");

    private final MySqlInstance mysql;
    private final MySqlState state;
    private final SchemaHistory history;
    private final MySqlDdlHandler ddl;
    private final StatementTargets statements;
    private final ChangeQueue queue;
    private final ServerCharsets charsets;
    private final ParallelDecoder decoding;
    private final RowsEventHandler rows;
    private final BinlogCursor cursor;
    /** The transaction whose DDL was delivered before the start, if any. */
    private final String applied;

    private final Deque<PendingWatermark> watermarks = new ArrayDeque<>();
    private final Map<String, XaRows> prepared = new HashMap<>();
    private @Nullable OpenTransaction open;
    private Map<TableId, String> failures;
    private List<Change.HiddenTable> hidden = List.of();
    private boolean warnedOfStatements;

    private record PendingWatermark(long token, BinlogPosition end) {}

    /** Delivers the table list, which is a stream's first change. */
    BinlogEventHandler(MySqlInstance mysql, BinlogStart start, Settings settings, boolean skipDdl, ChangeQueue queue) {
        this.mysql = mysql;
        this.state = start.state();
        this.history = start.history();
        this.ddl = new MySqlDdlHandler(mysql, history, start.exclusions(), settings, skipDdl);
        this.statements = new StatementTargets(mysql, history);
        this.queue = queue;
        this.charsets = new ServerCharsets(mysql.server(), mysql.variables());
        this.decoding = new ParallelDecoder(settings.tuning().parallelStream());
        this.rows = new RowsEventHandler(mysql, history, ddl, charsets, decoding, queue);
        long mixedUntil = start.position().goesByGtids() ? mysql.binlogs().end().place() : 0;
        this.cursor = new BinlogCursor(mysql.variables().uuid(), start.position(), mixedUntil);
        this.applied = start.position().applied();
        Position position = start.position().save();
        queue.put(new Change.TableList(ddl.schemas(), position, state.takeEdits(), start.gap(), start.fork()), 0);
        // A table that has been granted since the last run is read anew, and is no news.
        failures = ddl.failures();
        failures.keySet().retainAll(history.unreadable().tables());
        failures.keySet().removeIf(table -> mysql.catalog().denial(table).isPresent());
        failures.keySet().forEach(history::suspect);
        reportFailures();
    }

    /** Delivers the watermark once the stream has reached {@code end}, which it may have already. */
    synchronized void requestWatermark(long token, BinlogPosition end) {
        watermarks.add(new PendingWatermark(token, end));
        if (open == null) {
            atBoundary();
        }
    }

    synchronized BinlogPosition boundary() {
        return cursor.boundary();
    }

    synchronized void accept(BinlogEvent event) {
        if (event.hasRows()) {
            cursor.advance(event);
            if (!current().replayed) {
                rows.rows(event, current());
            }
            return;
        }
        decoding.flush();
        cursor.advance(event);
        switch (event.type()) {
            case BinlogEvent.GTID, BinlogEvent.ANONYMOUS_GTID, BinlogEvent.TAGGED_GTID ->
                begin(GtidEvent.read(event), event);
            case BinlogEvent.MARIADB_GTID -> beginOnMariaDb(event);
            case BinlogEvent.QUERY, BinlogEvent.EXECUTE_LOAD_QUERY -> query(event);
            case BinlogEvent.TABLE_MAP -> rows.tableMap(event.body());
            case BinlogEvent.XID -> end(current());
            case BinlogEvent.XA_PREPARE -> prepare(current(), event.body().u8() != 0);
            case BinlogEvent.INCIDENT -> incident(event);
            default -> otherEvent(event);
        }
    }

    private void otherEvent(BinlogEvent event) {
        if (event.type() == BinlogEvent.FORMAT_DESCRIPTION && !cursor.isSameFile(event)) {
            throw new BinlogCursor.LogGap("been reset");
        }
        if (open == null) {
            BinlogPosition before = cursor.boundary();
            cursor.reachBoundary();
            if (!cursor.boundary().equals(before)) {
                commit();
                atBoundary();
            }
        }
    }

    private OpenTransaction current() {
        if (open == null) {
            throw new Problem.Halt("The position lies inside a transaction, which goes on at " + cursor
                    + ". Set one at which a transaction begins.");
        }
        return open;
    }

    private OpenTransaction begin(GtidEvent start, BinlogEvent event) {
        if (open != null) {
            open.backfill(open.written, "a transaction in the log has no end");
            open.deliverRequests(queue, history);
        }
        OpenTransaction begun = cursor.begin(start, event.size());
        mysql.visibility().begin(begun.transaction.place(), start.isAnonymous() ? null : cursor.seen());
        open = begun;
        return begun;
    }

    /** MariaDB logs no BEGIN and no XA START. */
    private void beginOnMariaDb(BinlogEvent event) {
        GtidEvent.OfMariaDb start = GtidEvent.OfMariaDb.read(event);
        OpenTransaction begun = begin(start.gtid(), event);
        begun.explicit = start.explicit();
        if (start.xa()) {
            xa(begun, "START", "");
        }
    }

    /** Another replicator's position may lie just past a transaction's GTID event. */
    private OpenTransaction currentOrNew(BinlogEvent event) {
        long micros = event.second() * Temporals.MICROS_PER_SECOND;
        return open != null ? open : begin(new GtidEvent("", 0, micros, event.serverId()), event);
    }

    private void incident(BinlogEvent event) {
        LOG.warn("MySQL says at {} that changes are missing from its binary log. Copying every table again.", cursor);
        OpenTransaction transaction = currentOrNew(event);
        backfillAll(transaction, "MySQL lost changes from its binary log");
        end(transaction);
    }

    private void query(BinlogEvent event) {
        OpenTransaction transaction = currentOrNew(event);
        QueryEvent query = new QueryEvent(event);
        if (query.isBegin()) {
            transaction.explicit = true;
            transaction.xa = null;
            return;
        }
        QueryEvent.LoggedStatement statement = query.decode(mysql.variables(), charsets);
        String sql = statement.sql();
        Matcher xa = XA.matcher(sql);
        if (xa.matches()) {
            xa(transaction, xa.group(1), xa.group(2));
        } else if (sql.equals("ROLLBACK") || sql.startsWith("ROLLBACK TO ")) {
            // Logged only if a non-transactional table was changed too. The rows that were undone are logged as well.
            transaction.backfill(transaction.written, "a transaction was rolled back in part");
        } else if (!transaction.replayed
                && query.takesEffect()
                && !sql.equals("COMMIT")
                && !sql.startsWith("SAVEPOINT ")) {
            statement(transaction, statement);
        }
        if (!transaction.explicit || sql.equals("COMMIT") || sql.equals("ROLLBACK")) {
            end(transaction);
        }
    }

    private void statement(OpenTransaction transaction, QueryEvent.LoggedStatement statement) {
        Transaction id = transaction.transaction;
        if (DmlTargets.isDml(statement.sql(), statement.session())) {
            List<TableId> targets = statements.of(statement, ddl.cascades());
            transaction.backfill(targets, "a change was logged as a statement, not as rows");
            if (!targets.isEmpty() && !warnedOfStatements) {
                warnedOfStatements = true;
                LOG.warn("A session logs statements, so tables are copied again. It should set binlog_format = ROW.");
            }
        } else if (!id.id().equals(applied)) {
            List<SchemaChange> changes = schemaChanges(statement, id);
            if (!transaction.explicit) {
                cursor.reachBoundary();
            }
            // In CREATE ... SELECT, rows follow the DDL. So resume at the transaction's start, but past its DDL.
            BinlogPosition position = transaction.explicit ? cursor.boundary().applying(id.id()) : cursor.boundary();
            barrier(changes, Passwords.hide(statement.sql()), id.committed(), position, true);
        }
    }

    private List<SchemaChange> schemaChanges(QueryEvent.LoggedStatement statement, Transaction id) {
        try {
            return ddl.handle(statement);
        } catch (Problem.Halt halt) {
            String gtid = GtidEvent.isGtid(id.id()) ? " (GTID " + id.id() + ")" : "";
            throw new Problem.Halt("At " + id.file() + ":" + id.offset() + gtid + ": " + halt.getMessage(), halt);
        }
    }

    private void xa(OpenTransaction transaction, String verb, String xid) {
        if (verb.equals("START")) {
            transaction.explicit = true;
            transaction.xa = new OpenTransaction.XaBranch(xid, new XaRows(prepared.values()));
        } else if (verb.equals("END")) {
            transaction.xa = transaction.xa == null ? null : new OpenTransaction.XaBranch(xid, transaction.xa.rows());
        } else if (!transaction.replayed) {
            var saved = state.read(PREPARED_XA + xid, XaRows.PreparedTable[].class);
            state.erase(PREPARED_XA + xid);
            XaRows held = prepared.remove(xid);
            if (verb.equals("COMMIT") && held != null && held.isDeliverable(this::schema)) {
                held.deliver(transaction, queue, ddl.cascades());
            } else if (verb.equals("COMMIT")) {
                saved.ifPresentOrElse(
                        tables -> restore(tables, transaction),
                        () -> backfillAll(transaction, "an XA transaction was prepared before it was followed"));
            }
        }
    }

    private void restore(XaRows.PreparedTable[] tables, OpenTransaction transaction) {
        for (XaRows.PreparedTable saved : tables) {
            schema(saved.table())
                    .ifPresentOrElse(
                            table -> XaRows.restore(saved, table).deliver(transaction, queue, ddl.cascades()),
                            () -> backfillAll(
                                    transaction, "a table was renamed while an XA transaction was prepared on it"));
        }
    }

    private Optional<TableSchema> schema(TableId table) {
        return Optional.ofNullable(history.tables().get(table)).map(mysql.scope()::schema);
    }

    private void backfillAll(OpenTransaction transaction, String reason) {
        transaction.backfill(history.tables().keySet(), reason);
    }

    private void prepare(OpenTransaction transaction, boolean onePhase) {
        OpenTransaction.XaBranch xa = transaction.xa;
        if (xa != null && !onePhase && !transaction.replayed) {
            state.write(PREPARED_XA + xa.xid(), xa.rows().prepare(transaction.takeBackfills()));
            prepared.put(xa.xid(), xa.rows());
            transaction.xa = null;
        }
        end(transaction);
    }

    private void end(OpenTransaction transaction) {
        open = null;
        cursor.reachBoundary();
        if (transaction.xa != null) {
            transaction.xa.rows().deliver(transaction, queue, ddl.cascades());
        }
        transaction.deliverRequests(queue, history);
        if (!transaction.mismatched.isEmpty()) {
            String why = "its rows in the log do not fit its definition";
            Instant committed = transaction.transaction.committed();
            barrier(ddl.reload(transaction.mismatched, why), UNLOGGED, committed, cursor.boundary(), true);
        }
        rows.trimTableMaps();
        commit();
        atBoundary();
    }

    private void barrier(
            List<SchemaChange> changes, String statement, Instant committed, BinlogPosition position, boolean logged) {
        rows.forgetTableMaps();
        if (!changes.isEmpty()) {
            Change barrier =
                    new Change.Barrier(changes, statement, committed, position.save(), state.takeEdits(), logged);
            queue.put(barrier, 8L * statement.length());
        }
        reportFailures();
    }

    private void reportFailures() {
        Map<TableId, String> reported = failures;
        failures = ddl.failures();
        failures.forEach((table, cause) -> {
            if (!cause.equals(reported.get(table))) {
                queue.put(new Change.TableFailure(table, cause, false), 0);
            }
        });
        List<Change.HiddenTable> known = hidden;
        hidden = history.hidden();
        if (!hidden.equals(known)) {
            queue.put(new Change.HiddenTables(hidden), 0);
        }
    }

    /** Confirms provisional definitions, checks suspect ones, and delivers the watermark that is due. */
    private void atBoundary() {
        long place = cursor.boundary().place();
        if (history.confirmUpTo(place)) {
            rows.forgetTableMaps();
        }
        List<TableId> suspects = history.takeSuspects(place);
        if (!suspects.isEmpty()) {
            barrier(ddl.reloadIfChanged(suspects), UNLOGGED, Instant.now(), cursor.boundary(), false);
        }
        for (MySqlTable table : history.takeDistrustedKeys()) {
            barrier(ddl.giveUpKey(table), "another key for " + table.id(), Instant.now(), cursor.boundary(), false);
        }
        PendingWatermark reached = null;
        while (!watermarks.isEmpty() && watermarks.getFirst().end.place() <= place) {
            reached = watermarks.removeFirst();
        }
        if (reached != null) {
            Optional.ofNullable(reached.end.gtids()).ifPresent(cursor::addExecuted);
            commit();
            queue.put(new Change.Watermark(reached.token), 0);
        }
    }

    private void commit() {
        BinlogPosition position = cursor.boundary();
        SourceState edits = state.takeEdits();
        if (edits.isEmpty()) {
            queue.commit(() -> new Change.Commit(position.save(), SourceState.NONE));
        } else {
            long weight =
                    edits.written().values().stream().mapToLong(String::length).sum();
            queue.put(new Change.Commit(position.save(), edits), weight);
        }
    }
}
