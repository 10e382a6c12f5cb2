package io.lockstep.source.postgres.stream;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.Transaction;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.postgres.catalog.PostgresExclusions;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Part;
import io.lockstep.source.postgres.catalog.TableDiff;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.read.PostgresVisibility;
import io.lockstep.source.postgres.read.ReadableTables;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.PgOutputParser;
import io.lockstep.source.postgres.wal.WalMessage;
import io.lockstep.source.postgres.wal.WalPosition;
import io.lockstep.source.postgres.wal.WalRowDecoder;
import io.lockstep.source.postgres.wal.WalStream;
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
final class WalMessageHandler implements WalStream.WalListener {
    private final TableFilter filter;
    private final ChangeQueue queue;
    private final RowBatcher batcher;
    private final CatalogPoller watch;
    private final WalWatermarks marks;
    private final PostgresVisibility visibility;
    private final ReadableTables readable;
    private final TrackedTables known;
    private final WalPosition start;
    private final Map<Long, WalMessage.RelationMessage> relations = new HashMap<>();
    private final Map<Long, RelationRoute> routes = new HashMap<>();
    private final PostgresExclusions exclusions;
    private final boolean standby;
    private WalPosition boundary;
    private boolean inTransaction;
    private @Nullable Transaction transaction;
    private WalWatermarks.@Nullable SentWatermark reached;
    private long ordinal;
    private long resumeAt;

    /** Where a relation's rows go. It has no decoder if they are not replicated. */
    private record RelationRoute(@Nullable WalRowDecoder decoder, TrackedTable.@Nullable Cut cut) {}

    WalMessageHandler(
            TableFilter filter,
            WalStart opening,
            ChangeQueue queue,
            CatalogPoller watch,
            WalWatermarks marks,
            PostgresVisibility visibility,
            ReadableTables readable,
            PostgresExclusions exclusions,
            boolean standby) {
        this.exclusions = exclusions;
        this.standby = standby;
        this.filter = filter;
        this.queue = queue;
        this.batcher = new RowBatcher(queue);
        this.watch = watch;
        this.marks = marks;
        this.visibility = visibility;
        this.readable = readable;
        this.known = new TrackedTables(filter, opening.tables());
        this.start = opening.position();
        this.boundary = new WalPosition(start.origin(), start.lsn(), start.committed(), null, 0);
    }

    @Override
    public void accept(ByteBuffer bytes) {
        try {
            accept(PgOutputParser.parse(bytes));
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
                            sent.equals(boundary.lsn()) ? boundary : new WalPosition(start.origin(), sent), mark));
        }
    }

    private void accept(WalMessage message) {
        if (message instanceof WalMessage.RowMessage row) {
            if (ordinal >= resumeAt) {
                row(row);
            }
            ordinal++;
        } else if (message instanceof WalMessage.BeginMessage begin) {
            begin(begin);
        } else if (message instanceof WalMessage.CommitMessage commit) {
            inTransaction = false;
            commit(
                    new WalPosition(start.origin(), commit.end(), commit.committed(), null, 0),
                    standby ? marks.pass(commit.end()).orElse(null) : reached);
        } else if (message instanceof WalMessage.RelationMessage relation) {
            relations.put(relation.oid(), relation);
            routes.remove(relation.oid());
        } else if (message instanceof WalMessage.TruncateMessage truncate) {
            if (ordinal >= resumeAt) {
                truncate(truncate.relations());
            } else {
                ordinal++;
            }
        } else if (message instanceof WalMessage.LogicalMessage emitted) {
            marks.reach(emitted).ifPresent(mark -> reached = mark);
        }
    }

    private void begin(WalMessage.BeginMessage begin) {
        long xid = watch.widen(begin.xid());
        visibility.onStreamed(xid);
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

    private void commit(WalPosition position, WalWatermarks.@Nullable SentWatermark mark) {
        batcher.flush();
        boundary = position;
        reached = null;
        if (mark != null) {
            follow(mark.catalog(), position);
            known.backfillRequests(mark.catalog(), System.nanoTime()).forEach(debt -> queue.put(debt, 0));
        }
        if (known.hasEdits() || (mark != null && exclusions.hasEdits())) {
            queue.put(new Change.Commit(position.position(), takeEdits()), 0);
        } else {
            queue.commit(() -> new Change.Commit(position.position(), SourceState.NONE));
        }
        if (mark != null) {
            queue.put(new Change.Watermark(mark.token()), 0);
        }
    }

    private void row(WalMessage.RowMessage message) {
        Transaction current = current();
        RelationRoute route = route(message.relation());
        WalRowDecoder decoder = route.decoder;
        if (decoder == null || isCopied(route.cut)) {
            return;
        }
        boolean early = route.cut != null && route.cut.before().sees(current.place());
        WalRowDecoder.DecodedRow decoded = decoder.decode(message, early);
        if (decoded instanceof WalRowDecoder.FullRow whole) {
            batcher.add(decoder, current, ordinal, whole.change());
        } else if (decoded.surprising() && catchUp()) {
            row(message);
        } else if (decoded instanceof WalRowDecoder.KeysOnly keys) {
            batcher.refetch(decoder, current, keys.keys());
        } else {
            known.markStale(message.relation());
        }
    }

    private RelationRoute route(long oid) {
        RelationRoute route = routes.get(oid);
        if (route == null) {
            route = findRoute(oid);
            if ((route.decoder == null || !route.decoder.expected()) && catchUp()) {
                route = findRoute(oid);
            }
            routes.put(oid, route);
        }
        return route;
    }

    private RelationRoute findRoute(long oid) {
        WalMessage.RelationMessage relation = relations.get(oid);
        if (relation == null) {
            throw new IllegalArgumentException("relation " + oid + " has a row but no description");
        }
        TrackedTable owner = known.owner(oid);
        return owner == null
                ? new RelationRoute(null, null)
                : new RelationRoute(new WalRowDecoder(owner.table(), relation, filter), owner.cut());
    }

    private void truncate(List<Long> oids) {
        if (oids.stream().anyMatch(oid -> known.owner(oid) == null)) {
            catchUp();
        }
        List<SchemaChange> changes = new ArrayList<>();
        Set<Long> truncated = Set.copyOf(oids);
        Set<Long> done = new HashSet<>();
        for (long oid : oids) {
            TrackedTable owner = known.owner(oid);
            if (owner != null && done.add(owner.table().oid()) && !isCopied(owner.cut())) {
                changes.addAll(truncate(owner.table(), truncated));
            }
        }
        ordinal++;
        if (!changes.isEmpty()) {
            barrier(changes, here());
        }
    }

    private boolean isCopied(TrackedTable.@Nullable Cut cut) {
        return cut != null && cut.copied() && cut.before().sees(current().place());
    }

    private List<SchemaChange> truncate(PostgresTable table, Set<Long> oids) {
        List<Part> hit = table.leaves().stream()
                .filter(leaf -> oids.contains(leaf.oid()))
                .toList();
        if (oids.contains(table.oid()) || hit.size() == table.leaves().size()) {
            return List.of(new SchemaChange.Truncate(table.id()));
        }
        List<SchemaChange> sweeps = hit.stream()
                .flatMap(leaf -> TableDiff.deleteRange(table, leaf, filter).stream())
                .toList();
        return !hit.isEmpty() && sweeps.size() == hit.size()
                ? sweeps
                : List.of(new Change.RequestBackfill(table.id(), "a partition was truncated"));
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

    private void follow(CatalogPoll catalog, WalPosition position) {
        known.follow(catalog).ifPresent(changes -> {
            routes.clear();
            readable.deliver(known.all(), boundary.lsn());
            if (!changes.isEmpty()) {
                barrier(changes, position);
            }
        });
    }

    private void barrier(List<SchemaChange> changes, WalPosition position) {
        batcher.flush();
        queue.put(
                new Change.Barrier(
                        changes,
                        SchemaChangeText.of(changes),
                        transaction == null || (standby && !inTransaction) ? Instant.now() : transaction.committed(),
                        position.position(),
                        takeEdits()),
                0);
    }

    private SourceState takeEdits() {
        return known.takeEdits().and(exclusions.takeEdits());
    }

    private WalPosition here() {
        return new WalPosition(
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
