package io.lockstep.source.mysql.stream;

import io.lockstep.ddl.Passwords;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.Transaction;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.binlog.BinlogEvent;
import io.lockstep.source.mysql.binlog.GtidEvent;
import io.lockstep.source.mysql.binlog.QueryEvent;
import io.lockstep.source.mysql.schema.MySqlDdlHandler;
import io.lockstep.source.mysql.schema.MySqlState;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.value.ServerCharsets;
import io.lockstep.source.mysql.value.Temporals;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the log's events into changes, transaction by transaction. Events and marks come from different threads. */
final class BinlogEventHandler {
    /** The prefix of the notes that hold prepared transactions. */
    static final String PREPARED = "xa ";

    private static final Logger LOG = LoggerFactory.getLogger(BinlogEventHandler.class);
    private static final String UNLOGGED = "a change for which the log has no statement";
    private static final Pattern XA = Pattern.compile("XA (START|END|COMMIT|ROLLBACK) (.*)");

    private final MySqlInstance upstream;
    private final MySqlState notebook;
    private final SchemaHistory definitions;
    private final MySqlDdlHandler schema;
    private final ChangeQueue queue;
    private final ServerCharsets encodings;
    private final RowsEventHandler rows;
    private final BinlogCursor cursor;
    private final String applied;
    private final Deque<PendingWatermark> marks = new ArrayDeque<>();
    private @Nullable OpenTransaction open;
    private boolean warnedOfStatements;

    private record PendingWatermark(long token, BinlogPosition end) {}

    /** The log has been begun anew, and has a file of the old name again. */
    static final class BinlogReset extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    BinlogEventHandler(MySqlInstance upstream, BinlogStart opening, MySqlDdlHandler schema, ChangeQueue queue) {
        this.upstream = upstream;
        this.notebook = opening.state();
        this.definitions = opening.history();
        this.schema = schema;
        this.queue = queue;
        this.encodings = new ServerCharsets(upstream.server());
        this.rows = new RowsEventHandler(upstream, definitions, schema, encodings, queue);
        this.cursor = new BinlogCursor(upstream.variables().uuid(), opening.position());
        this.applied = opening.position().applied();
    }

    /** Delivers the mark once the feed has reached {@code end}, which it may have already. */
    synchronized void requestWatermark(long token, BinlogPosition end) {
        marks.add(new PendingWatermark(token, end));
        if (open == null) {
            rest();
        }
    }

    synchronized BinlogPosition boundary() {
        return cursor.boundary();
    }

    synchronized void accept(BinlogEvent event) {
        cursor.pass(event);
        switch (event.type()) {
            case BinlogEvent.GTID, BinlogEvent.ANONYMOUS_GTID, BinlogEvent.TAGGED_GTID ->
                begin(GtidEvent.read(event), event);
            case BinlogEvent.QUERY, BinlogEvent.EXECUTE_LOAD_QUERY -> query(event);
            case BinlogEvent.TABLE_MAP -> rows.map(event.body());
            case BinlogEvent.WRITE_ROWS,
                    BinlogEvent.UPDATE_ROWS,
                    BinlogEvent.DELETE_ROWS,
                    BinlogEvent.PARTIAL_UPDATE_ROWS,
                    BinlogEvent.WRITE_ROWS_V1,
                    BinlogEvent.UPDATE_ROWS_V1,
                    BinlogEvent.DELETE_ROWS_V1 -> {
                if (!current().isRepeated()) {
                    rows.rows(event, current());
                }
            }
            case BinlogEvent.XID -> end(current());
            case BinlogEvent.XA_PREPARE -> prepare(current(), event.body().u8() != 0);
            case BinlogEvent.INCIDENT -> incident(event);
            default -> between(event);
        }
    }

    private void between(BinlogEvent event) {
        if (event.type() == BinlogEvent.FORMAT_DESCRIPTION && !cursor.recognizes(event)) {
            throw new BinlogReset();
        }
        if (open == null) {
            BinlogPosition before = cursor.boundary();
            cursor.reachBoundary();
            if (!cursor.boundary().equals(before)) {
                commit();
                rest();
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
            open.unlogged().tables(open.written(), "a transaction in the log has no end");
            open.unlogged().deliver(queue, this::isFollowed);
        }
        OpenTransaction begun = cursor.begin(start, event.size());
        upstream.visibility().begin(begun.transaction().place(), start.isAnonymous() ? null : cursor.seen());
        open = begun;
        return begun;
    }

    /** Another replicator's position may lie just past a transaction's GTID event. */
    private OpenTransaction currentOrNew(BinlogEvent event) {
        long micros = event.second() * Temporals.MICROS_PER_SECOND;
        return open != null ? open : begin(new GtidEvent("", 0, micros, event.serverId()), event);
    }

    private void incident(BinlogEvent event) {
        LOG.warn("MySQL says at {} that changes are missing from its binary log. Copying every table again.", cursor);
        OpenTransaction transaction = currentOrNew(event);
        oweAll(transaction, "MySQL lost changes from its binary log");
        end(transaction);
    }

    private void query(BinlogEvent event) {
        OpenTransaction transaction = currentOrNew(event);
        QueryEvent query = new QueryEvent(event);
        if (query.isBegin()) {
            transaction.bracket(null);
            return;
        }
        QueryEvent.LoggedStatement statement = query.decode(upstream.variables(), encodings);
        String sql = statement.sql();
        Matcher xa = XA.matcher(sql);
        if (xa.matches()) {
            xa(transaction, xa.group(1), xa.group(2));
        } else if (sql.equals("ROLLBACK") || sql.startsWith("ROLLBACK TO ")) {
            // Logged only beside changes that cannot be undone, and then with the rows that were.
            transaction.unlogged().tables(transaction.written(), "a transaction was rolled back in part");
        } else if (!transaction.isRepeated() && !sql.equals("COMMIT") && !sql.startsWith("SAVEPOINT ")) {
            statement(transaction, statement);
        }
        if (open != null && (!transaction.isBracketed() || sql.equals("COMMIT") || sql.equals("ROLLBACK"))) {
            end(transaction);
        }
    }

    private void statement(OpenTransaction transaction, QueryEvent.LoggedStatement statement) {
        Transaction id = transaction.transaction();
        if (schema.isDml(statement)) {
            Collection<TableId> targets = schema.targets(statement, id.committed());
            transaction.unlogged().tables(targets, "a change was logged as a statement, not as rows");
            if (!targets.isEmpty() && !warnedOfStatements) {
                warnedOfStatements = true;
                LOG.warn("A session logs statements, so tables are copied again. It should set binlog_format = ROW.");
            }
        } else if (!id.id().equals(applied)) {
            List<SchemaChange> changes = follow(statement, id);
            if (!transaction.isBracketed()) {
                open = null;
                cursor.reachBoundary();
            }
            BinlogPosition position =
                    open == null ? cursor.boundary() : cursor.boundary().applying(id.id());
            barrier(changes, Passwords.hide(statement.sql()), id.committed(), position);
            if (open == null) {
                end(transaction);
            }
        }
    }

    private List<SchemaChange> follow(QueryEvent.LoggedStatement statement, Transaction id) {
        try {
            return schema.handle(statement);
        } catch (Problem.Halt halt) {
            String gtid = GtidEvent.isGtid(id.id()) ? " (GTID " + id.id() + ")" : "";
            throw new Problem.Halt("At " + id.file() + ":" + id.offset() + gtid + ": " + halt.getMessage(), halt);
        }
    }

    private void xa(OpenTransaction transaction, String verb, String xid) {
        if (verb.equals("START")) {
            transaction.bracket(xid);
        } else if (!verb.equals("END") && !transaction.isRepeated()) {
            Optional<UnloggedChanges.Saved[]> prepared = notebook.read(PREPARED + xid, UnloggedChanges.Saved[].class);
            notebook.erase(PREPARED + xid);
            if (verb.equals("COMMIT")) {
                prepared.ifPresentOrElse(
                        parts -> Stream.of(parts).forEach(part -> load(part, transaction)),
                        () -> oweAll(transaction, "an XA transaction was prepared before it was followed"));
            }
        }
    }

    private void load(UnloggedChanges.Saved part, OpenTransaction transaction) {
        definitions
                .table(part.table())
                .ifPresentOrElse(
                        table -> transaction
                                .unlogged()
                                .load(part, upstream.scope().schema(table)),
                        () -> oweAll(transaction, "a table was renamed while an XA transaction was prepared on it"));
    }

    private void oweAll(OpenTransaction transaction, String reason) {
        transaction.unlogged().tables(definitions.schema().tables().keySet(), reason);
    }

    private void prepare(OpenTransaction transaction, boolean onePhase) {
        if (!onePhase && !transaction.isRepeated()) {
            notebook.write(PREPARED + transaction.xid(), transaction.unlogged().takeSaved());
        }
        end(transaction);
    }

    private void end(OpenTransaction transaction) {
        open = null;
        cursor.reachBoundary();
        transaction.unlogged().deliver(queue, this::isFollowed);
        if (!transaction.mismatched().isEmpty()) {
            String why = "its rows in the log do not fit its definition";
            Instant committed = transaction.transaction().committed();
            barrier(schema.reload(transaction.mismatched(), why), UNLOGGED, committed, cursor.boundary());
        }
        rows.trim();
        commit();
        rest();
    }

    private boolean isFollowed(TableId table) {
        return definitions.table(table).isPresent();
    }

    private void barrier(List<SchemaChange> changes, String statement, Instant committed, BinlogPosition position) {
        rows.forgetMaps();
        if (!changes.isEmpty()) {
            Change barrier = new Change.Barrier(changes, statement, committed, position.save(), notebook.takeEdits());
            queue.put(barrier, 8L * statement.length());
        }
    }

    /** Does what is due at this boundary. */
    private void rest() {
        long place = cursor.boundary().place();
        if (definitions.confirmUpTo(place)) {
            rows.forgetMaps();
        }
        List<TableId> suspects = definitions.takeSuspects(place);
        if (!suspects.isEmpty()) {
            barrier(schema.reloadIfChanged(suspects), UNLOGGED, Instant.now(), cursor.boundary());
        }
        PendingWatermark reached = null;
        while (!marks.isEmpty() && marks.getFirst().end.place() <= place) {
            reached = marks.removeFirst();
        }
        if (reached != null) {
            Optional.ofNullable(reached.end.gtids()).ifPresent(cursor::learn);
            commit();
            queue.put(new Change.Watermark(reached.token), 0);
        }
    }

    private void commit() {
        BinlogPosition position = cursor.boundary();
        SourceState notes = notebook.takeEdits();
        if (notes.isEmpty()) {
            queue.commit(() -> new Change.Commit(position.save(), SourceState.NONE));
        } else {
            long weight =
                    notes.written().values().stream().mapToLong(String::length).sum();
            queue.put(new Change.Commit(position.save(), notes), weight);
        }
    }
}
