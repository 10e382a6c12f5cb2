package io.lockstep.source.postgres;

import io.lockstep.config.TableFilter;
import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.Transaction;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.postgres.Table.Part;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Turns the stream's messages into changes, on the stream's thread.
 *
 * <p>PostgreSQL logs no DDL. A look at the catalog takes effect when the stream reaches the mark that followed it, or
 * sooner, when a row contradicts what is known. The tables are then ahead of the stream, and each earlier row that no
 * longer fits is read again by its key.
 */
final class Translator implements WalStream.Listener {
    private final TableFilter filter;
    private final ChangeQueue queue;
    private final Batcher batcher;
    private final CatalogWatch watch;
    private final Marks marks;
    private final Visibility visibility;
    private final ReadableTables readable;
    private final KnownTables known;
    private final LogPosition start;
    private final Map<Long, Message.Relation> relations = new HashMap<>();
    private final Map<Long, Route> routes = new HashMap<>();
    private final Exclusions exclusions;
    private final boolean standby;
    private LogPosition boundary;
    private boolean inTransaction;
    private @Nullable Transaction transaction;
    private Marks.@Nullable Reached reached;
    private long ordinal;
    private long resumeAt;

    /** Where a relation's rows go. It has no decoder if they are not replicated. */
    private record Route(@Nullable RowDecoder decoder, Known.@Nullable Cut cut) {}

    Translator(
            TableFilter filter,
            Opening opening,
            ChangeQueue queue,
            CatalogWatch watch,
            Marks marks,
            Visibility visibility,
            ReadableTables readable,
            Exclusions exclusions,
            boolean standby) {
        this.exclusions = exclusions;
        this.standby = standby;
        this.filter = filter;
        this.queue = queue;
        this.batcher = new Batcher(queue);
        this.watch = watch;
        this.marks = marks;
        this.visibility = visibility;
        this.readable = readable;
        this.known = new KnownTables(filter, opening.tables());
        this.start = opening.position();
        this.boundary = new LogPosition(start.origin(), start.lsn(), start.committed(), null, 0);
    }

    @Override
    public void accept(ByteBuffer bytes) {
        try {
            accept(PgOutput.parse(bytes));
        } catch (IllegalArgumentException e) {
            throw new Problem.Halt(
                    "PostgreSQL's stream cannot be read after " + boundary.lsn() + ": " + e.getMessage()
                            + ". Exclude the table, or restart from a later position.",
                    e);
        }
    }

    @Override
    public void idle(Lsn sent) {
        // Before the transaction that a position lies within has come again, no later position is true.
        if (!inTransaction
                && (start.within() == null || sent.isAfter(start.within()))
                && !boundary.lsn().isAfter(sent)) {
            marks.pass(sent)
                    .ifPresent(mark -> commit(
                            sent.equals(boundary.lsn()) ? boundary : new LogPosition(start.origin(), sent), mark));
        }
    }

    private void accept(Message message) {
        if (message instanceof Message.RowMessage row) {
            if (ordinal >= resumeAt) {
                row(row);
            }
            ordinal++;
        } else if (message instanceof Message.Begin begin) {
            begin(begin);
        } else if (message instanceof Message.Commit commit) {
            inTransaction = false;
            commit(
                    new LogPosition(start.origin(), commit.end(), commit.committed(), null, 0),
                    standby ? marks.pass(commit.end()).orElse(null) : reached);
        } else if (message instanceof Message.Relation relation) {
            relations.put(relation.oid(), relation);
            routes.remove(relation.oid());
        } else if (message instanceof Message.Truncate truncate) {
            if (ordinal >= resumeAt) {
                truncate(truncate.relations());
            } else {
                ordinal++;
            }
        } else if (message instanceof Message.Emitted emitted) {
            marks.reach(emitted).ifPresent(mark -> reached = mark);
        }
    }

    private void begin(Message.Begin begin) {
        long xid = watch.widen(begin.xid());
        visibility.streamed(xid);
        inTransaction = true;
        transaction = new Transaction(
                begin.commit().toString(),
                xid,
                begin.committed(),
                0,
                "",
                begin.commit().value());
        ordinal = 0;
        resumeAt = begin.commit().equals(start.within()) ? start.done() : 0;
    }

    private void commit(LogPosition position, Marks.@Nullable Reached mark) {
        batcher.flush();
        boundary = position;
        reached = null;
        if (mark != null) {
            follow(mark.catalog(), position);
            known.debts(mark.catalog(), System.nanoTime()).forEach(debt -> queue.put(debt, 0));
        }
        if (known.hasNotes() || (mark != null && exclusions.hasNotes())) {
            queue.put(new Change.Commit(position.position(), takeNotes()), 0);
        } else {
            queue.commit(() -> new Change.Commit(position.position(), Notes.NONE));
        }
        if (mark != null) {
            queue.put(new Change.Mark(mark.token()), 0);
        }
    }

    private void row(Message.RowMessage message) {
        Transaction current = current();
        Route route = route(message.relation());
        RowDecoder decoder = route.decoder;
        if (decoder == null || isCopied(route.cut)) {
            return;
        }
        boolean early = route.cut != null && route.cut.before().sees(current.place());
        RowDecoder.Decoded decoded = decoder.decode(message, early);
        if (decoded instanceof RowDecoder.Whole whole) {
            batcher.add(decoder, current, ordinal, whole.change());
        } else if (decoded.surprising() && catchUp()) {
            row(message);
        } else if (decoded instanceof RowDecoder.Keys keys) {
            batcher.owe(decoder, current, keys.keys());
        } else {
            known.markStale(message.relation());
        }
    }

    private Route route(long oid) {
        Route route = routes.get(oid);
        if (route == null) {
            route = findRoute(oid);
            if ((route.decoder == null || !route.decoder.expected()) && catchUp()) {
                route = findRoute(oid);
            }
            routes.put(oid, route);
        }
        return route;
    }

    private Route findRoute(long oid) {
        Message.Relation relation = relations.get(oid);
        if (relation == null) {
            throw new IllegalArgumentException("relation " + oid + " has a row but no description");
        }
        Known owner = known.owner(oid);
        return owner == null
                ? new Route(null, null)
                : new Route(new RowDecoder(owner.table(), relation, filter), owner.cut());
    }

    private void truncate(List<Long> oids) {
        if (oids.stream().anyMatch(oid -> known.owner(oid) == null)) {
            catchUp();
        }
        List<SchemaChange> changes = new ArrayList<>();
        Set<Long> truncated = Set.copyOf(oids);
        Set<Long> done = new HashSet<>();
        for (long oid : oids) {
            Known owner = known.owner(oid);
            if (owner != null && done.add(owner.table().oid()) && !isCopied(owner.cut())) {
                changes.addAll(truncate(owner.table(), truncated));
            }
        }
        ordinal++;
        if (!changes.isEmpty()) {
            barrier(changes, here());
        }
    }

    private boolean isCopied(Known.@Nullable Cut cut) {
        return cut != null && cut.copied() && cut.before().sees(current().place());
    }

    private List<SchemaChange> truncate(Table table, Set<Long> oids) {
        List<Part> hit = table.leaves().stream()
                .filter(leaf -> oids.contains(leaf.oid()))
                .toList();
        if (oids.contains(table.oid()) || hit.size() == table.leaves().size()) {
            return List.of(new SchemaChange.Truncate(table.id()));
        }
        List<SchemaChange> sweeps = hit.stream()
                .flatMap(leaf -> TableDiff.sweep(table, leaf, filter).stream())
                .toList();
        return !hit.isEmpty() && sweeps.size() == hit.size()
                ? sweeps
                : List.of(new Change.Owe(table.id(), "a partition was truncated"));
    }

    /** Brings the tables up to this transaction. False if they were there already. */
    private boolean catchUp() {
        long xid = current().place();
        if (known.areKnownAfter(xid)) {
            return false;
        }
        follow(watch.after(xid), here());
        return true;
    }

    private void follow(Catalog catalog, LogPosition position) {
        known.follow(catalog).ifPresent(changes -> {
            routes.clear();
            readable.deliver(known.all(), boundary.lsn());
            if (!changes.isEmpty()) {
                barrier(changes, position);
            }
        });
    }

    private void barrier(List<SchemaChange> changes, LogPosition position) {
        batcher.flush();
        queue.put(
                new Change.Barrier(
                        changes,
                        Descriptions.of(changes),
                        transaction == null || (standby && !inTransaction) ? Instant.now() : transaction.committed(),
                        position.position(),
                        takeNotes()),
                0);
    }

    private Notes takeNotes() {
        return known.takeNotes().and(exclusions.takeNotes());
    }

    private LogPosition here() {
        return new LogPosition(
                start.origin(),
                boundary.lsn(),
                boundary.committed(),
                new Lsn(current().offset()),
                ordinal);
    }

    private Transaction current() {
        if (transaction == null) {
            throw new IllegalArgumentException("a change comes outside a transaction");
        }
        return transaction;
    }
}
