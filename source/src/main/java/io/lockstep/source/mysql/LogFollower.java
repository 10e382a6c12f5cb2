package io.lockstep.source.mysql;

import io.lockstep.ddl.Passwords;
import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.Transaction;
import io.lockstep.source.debezium.ChangeQueue;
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
final class LogFollower {
    /** The prefix of the notes that hold prepared transactions. */
    static final String PREPARED = "xa ";

    private static final Logger LOG = LoggerFactory.getLogger(LogFollower.class);
    private static final String UNLOGGED = "a change for which the log has no statement";
    private static final Pattern XA = Pattern.compile("XA (START|END|COMMIT|ROLLBACK) (.*)");

    private final Upstream upstream;
    private final Notebook notebook;
    private final Definitions definitions;
    private final SchemaFollower schema;
    private final ChangeQueue queue;
    private final Encodings encodings;
    private final RowsFollower rows;
    private final LogCursor cursor;
    private final String applied;
    private final Deque<PendingMark> marks = new ArrayDeque<>();
    private @Nullable OpenTransaction open;
    private boolean warnedOfStatements;

    private record PendingMark(long token, LogPosition end) {}

    /** The log has been begun anew, and has a file of the old name again. */
    static final class Reset extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    LogFollower(Upstream upstream, Opening opening, SchemaFollower schema, ChangeQueue queue) {
        this.upstream = upstream;
        this.notebook = opening.notebook();
        this.definitions = opening.definitions();
        this.schema = schema;
        this.queue = queue;
        this.encodings = new Encodings(upstream.server());
        this.rows = new RowsFollower(upstream, definitions, schema, encodings, queue);
        this.cursor = new LogCursor(upstream.facts().uuid(), opening.position());
        this.applied = opening.position().applied();
    }

    /** Delivers the mark once the feed has reached {@code end}, which it may have already. */
    synchronized void mark(long token, LogPosition end) {
        marks.add(new PendingMark(token, end));
        if (open == null) {
            rest();
        }
    }

    synchronized LogPosition boundary() {
        return cursor.boundary();
    }

    synchronized void accept(Event event) {
        cursor.pass(event);
        switch (event.type()) {
            case Event.GTID, Event.ANONYMOUS_GTID, Event.TAGGED_GTID -> begin(TransactionStart.read(event), event);
            case Event.QUERY, Event.EXECUTE_LOAD_QUERY -> query(event);
            case Event.TABLE_MAP -> rows.map(event.body());
            case Event.WRITE_ROWS,
                    Event.UPDATE_ROWS,
                    Event.DELETE_ROWS,
                    Event.PARTIAL_UPDATE_ROWS,
                    Event.WRITE_ROWS_V1,
                    Event.UPDATE_ROWS_V1,
                    Event.DELETE_ROWS_V1 -> {
                if (!current().isRepeated()) {
                    rows.rows(event, current());
                }
            }
            case Event.XID -> end(current());
            case Event.XA_PREPARE -> prepare(current(), event.body().u8() != 0);
            case Event.INCIDENT -> incident(event);
            default -> between(event);
        }
    }

    private void between(Event event) {
        if (event.type() == Event.FORMAT_DESCRIPTION && !cursor.recognizes(event)) {
            throw new Reset();
        }
        if (open == null) {
            LogPosition before = cursor.boundary();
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

    private OpenTransaction begin(TransactionStart start, Event event) {
        if (open != null) {
            open.owed().tables(open.written(), "a transaction in the log has no end");
            open.owed().deliver(queue, this::isFollowed);
        }
        OpenTransaction begun = cursor.begin(start, event.size());
        upstream.visibility().begin(begun.transaction().place(), start.isAnonymous() ? null : cursor.seen());
        open = begun;
        return begun;
    }

    /** Another replicator's position may lie just past a transaction's GTID event. */
    private OpenTransaction currentOrNew(Event event) {
        long micros = event.second() * Temporals.MICROS_PER_SECOND;
        return open != null ? open : begin(new TransactionStart("", 0, micros, event.serverId()), event);
    }

    private void incident(Event event) {
        LOG.warn("MySQL says at {} that changes are missing from its binary log. Copying every table again.", cursor);
        OpenTransaction transaction = currentOrNew(event);
        oweAll(transaction, "MySQL lost changes from its binary log");
        end(transaction);
    }

    private void query(Event event) {
        OpenTransaction transaction = currentOrNew(event);
        Query query = new Query(event);
        if (query.isBegin()) {
            transaction.bracket(null);
            return;
        }
        Query.Statement statement = query.decode(upstream.facts(), encodings);
        String sql = statement.sql();
        Matcher xa = XA.matcher(sql);
        if (xa.matches()) {
            xa(transaction, xa.group(1), xa.group(2));
        } else if (sql.equals("ROLLBACK") || sql.startsWith("ROLLBACK TO ")) {
            // Logged only beside changes that cannot be undone, and then with the rows that were.
            transaction.owed().tables(transaction.written(), "a transaction was rolled back in part");
        } else if (!transaction.isRepeated() && !sql.equals("COMMIT") && !sql.startsWith("SAVEPOINT ")) {
            statement(transaction, statement);
        }
        if (open != null && (!transaction.isBracketed() || sql.equals("COMMIT") || sql.equals("ROLLBACK"))) {
            end(transaction);
        }
    }

    private void statement(OpenTransaction transaction, Query.Statement statement) {
        Transaction id = transaction.transaction();
        if (schema.isDml(statement)) {
            Collection<TableId> targets = schema.targets(statement, id.committed());
            transaction.owed().tables(targets, "a change was logged as a statement, not as rows");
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
            LogPosition position =
                    open == null ? cursor.boundary() : cursor.boundary().applying(id.id());
            barrier(changes, Passwords.hide(statement.sql()), id.committed(), position);
            if (open == null) {
                end(transaction);
            }
        }
    }

    private List<SchemaChange> follow(Query.Statement statement, Transaction id) {
        try {
            return schema.follow(statement);
        } catch (Problem.Halt halt) {
            String gtid = TransactionStart.isGtid(id.id()) ? " (GTID " + id.id() + ")" : "";
            throw new Problem.Halt("At " + id.file() + ":" + id.offset() + gtid + ": " + halt.getMessage(), halt);
        }
    }

    private void xa(OpenTransaction transaction, String verb, String xid) {
        if (verb.equals("START")) {
            transaction.bracket(xid);
        } else if (!verb.equals("END") && !transaction.isRepeated()) {
            Optional<Owed.Saved[]> prepared = notebook.read(PREPARED + xid, Owed.Saved[].class);
            notebook.erase(PREPARED + xid);
            if (verb.equals("COMMIT")) {
                prepared.ifPresentOrElse(
                        parts -> Stream.of(parts).forEach(part -> load(part, transaction)),
                        () -> oweAll(transaction, "an XA transaction was prepared before it was followed"));
            }
        }
    }

    private void load(Owed.Saved part, OpenTransaction transaction) {
        definitions
                .table(part.table())
                .ifPresentOrElse(
                        table -> transaction.owed().load(part, upstream.scope().shape(table)),
                        () -> oweAll(transaction, "a table was renamed while an XA transaction was prepared on it"));
    }

    private void oweAll(OpenTransaction transaction, String reason) {
        transaction.owed().tables(definitions.schema().tables().keySet(), reason);
    }

    private void prepare(OpenTransaction transaction, boolean onePhase) {
        if (!onePhase && !transaction.isRepeated()) {
            notebook.write(PREPARED + transaction.xid(), transaction.owed().takeSaved());
        }
        end(transaction);
    }

    private void end(OpenTransaction transaction) {
        open = null;
        cursor.reachBoundary();
        transaction.owed().deliver(queue, this::isFollowed);
        if (!transaction.misfits().isEmpty()) {
            String why = "its rows in the log do not fit its definition";
            Instant committed = transaction.transaction().committed();
            barrier(schema.resettle(transaction.misfits(), why), UNLOGGED, committed, cursor.boundary());
        }
        rows.trim();
        commit();
        rest();
    }

    private boolean isFollowed(TableId table) {
        return definitions.table(table).isPresent();
    }

    private void barrier(List<SchemaChange> changes, String statement, Instant committed, LogPosition position) {
        rows.forgetMaps();
        if (!changes.isEmpty()) {
            Change barrier = new Change.Barrier(changes, statement, committed, position.save(), notebook.takeEdits());
            queue.put(barrier, 8L * statement.length());
        }
    }

    /** Does what is due at this boundary. */
    private void rest() {
        long place = cursor.boundary().place();
        if (definitions.settle(place)) {
            rows.forgetMaps();
        }
        List<TableId> suspects = definitions.takeSuspects(place);
        if (!suspects.isEmpty()) {
            barrier(schema.examine(suspects), UNLOGGED, Instant.now(), cursor.boundary());
        }
        PendingMark reached = null;
        while (!marks.isEmpty() && marks.getFirst().end.place() <= place) {
            reached = marks.removeFirst();
        }
        if (reached != null) {
            Optional.ofNullable(reached.end.gtids()).ifPresent(cursor::learn);
            commit();
            queue.put(new Change.Mark(reached.token), 0);
        }
    }

    private void commit() {
        LogPosition position = cursor.boundary();
        Notes notes = notebook.takeEdits();
        if (notes.isEmpty()) {
            queue.commit(() -> new Change.Commit(position.save(), Notes.NONE));
        } else {
            long weight =
                    notes.written().values().stream().mapToLong(String::length).sum();
            queue.put(new Change.Commit(position.save(), notes), weight);
        }
    }
}
