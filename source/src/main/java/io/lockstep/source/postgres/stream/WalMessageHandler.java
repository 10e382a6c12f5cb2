package io.lockstep.source.postgres.stream;

import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.Transaction;
import io.lockstep.source.common.ParallelDecoder;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.postgres.catalog.PostgresExclusions;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.stream.TrackedTables.RelationRoute;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.PgOutputParser;
import io.lockstep.source.postgres.wal.WalMessage;
import io.lockstep.source.postgres.wal.WalPosition;
import io.lockstep.source.postgres.wal.WalRowDecoder;
import io.lockstep.source.postgres.wal.WalStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Turns pgoutput's messages into changes, on the stream's thread.
 *
 * <p>PostgreSQL logs no DDL. A poll of the catalog takes effect when the stream reaches the watermark written after it,
 * or sooner, when a row contradicts the tracked definition. The definitions are then ahead of the stream, and each
 * older row that no longer fits is backfilled by its key.
 */
final class WalMessageHandler implements WalStream.WalListener {
    private final ChangeQueue queue;
    private final ParallelDecoder decoding;
    private final RowBatcher batcher;
    private final CatalogPoller poller;
    private final WalWatermarks watermarks;
    private final TrackedTables tables;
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

    WalMessageHandler(
            WalPosition start,
            ChangeQueue queue,
            ParallelDecoder decoding,
            CatalogPoller poller,
            WalWatermarks watermarks,
            TrackedTables tables,
            PostgresExclusions exclusions) {
        this.start = start;
        this.boundary = new WalPosition(start.origin(), start.lsn(), start.committed());
        this.queue = queue;
        this.decoding = decoding;
        this.batcher = new RowBatcher(queue);
        this.poller = poller;
        this.watermarks = watermarks;
        this.tables = tables;
        this.exclusions = exclusions;
        this.standby = watermarks.onStandby();
    }

    @Override
    public void failed(Problem problem) {
        queue.fail(problem);
    }

    @Override
    public void accept(ByteBuffer bytes) {
        try {
            int size = bytes.remaining();
            WalMessage message = PgOutputParser.parse(bytes);
            if (message instanceof WalMessage.RowMessage row) {
                gather(row, size);
            } else {
                decoding.flush();
                accept(message);
            }
        } catch (IllegalArgumentException e) {
            throw new Problem.Halt(
                    "PostgreSQL's stream cannot be read after " + boundary.lsn() + ": " + e.getMessage()
                            + ". Exclude the table, or restart from a later position.",
                    e);
        }
    }

    @Override
    public void idle(Lsn sent) {
        // If the start lies inside a transaction, no later position is valid until that has been sent again.
        if (!inTransaction
                && (start.within() == null || sent.isAfter(start.within()))
                && !boundary.lsn().isAfter(sent)) {
            WalPosition position = sent.equals(boundary.lsn()) ? boundary : new WalPosition(start.origin(), sent);
            watermarks.pass(sent).ifPresent(watermark -> commit(position, watermark));
        }
    }

    private void accept(WalMessage message) {
        if (message instanceof WalMessage.BeginMessage begin) {
            begin(begin);
        } else if (message instanceof WalMessage.CommitMessage commit) {
            inTransaction = false;
            commit(
                    new WalPosition(start.origin(), commit.end(), commit.committed()),
                    standby ? watermarks.pass(commit.end()).orElse(null) : reached);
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
            watermarks.reach(emitted).ifPresent(watermark -> reached = watermark);
        }
    }

    private void begin(WalMessage.BeginMessage begin) {
        inTransaction = true;
        Lsn commit = begin.commit();
        long xid = poller.onBegin(begin.xid());
        transaction = new Transaction(commit.toString(), xid, begin.committed(), 0, "", commit.value());
        ordinal = 0;
        resumeAt = commit.equals(start.within()) ? start.done() : 0;
    }

    private void commit(WalPosition position, WalWatermarks.@Nullable SentWatermark watermark) {
        batcher.flush();
        boundary = position;
        reached = null;
        if (watermark != null) {
            follow(watermark.catalog(), position);
            tables.backfillRequests(watermark.catalog(), System.nanoTime()).forEach(request -> queue.put(request, 0));
            tables.advanceCut(watermark.catalog(), System.nanoTime());
        }
        if (tables.hasEdits() || (watermark != null && exclusions.hasEdits())) {
            queue.put(new Change.Commit(position.position(), takeEdits()), 0);
        } else {
            queue.commit(() -> new Change.Commit(position.position(), SourceState.NONE));
        }
        if (watermark != null) {
            queue.put(new Change.Watermark(watermark.token(), tables.incomplete(watermark.catalog())), 0);
        }
    }

    /** An earlier row may yet change this one's route. It is then decoded again. */
    @SuppressWarnings("ReferenceEquality")
    private void gather(WalMessage.RowMessage message, int size) {
        RelationRoute known = routes.get(message.relation());
        decoding.add(
                size,
                () -> known == null ? Optional.<WalRowDecoder.DecodedRow>empty() : decode(message, known),
                ahead -> {
                    if (ordinal >= resumeAt) {
                        RelationRoute route = route(message.relation());
                        row(message, route, route == known ? ahead.get() : decode(message, route));
                    }
                    ordinal++;
                });
    }

    /** Empty if the row is not to be delivered. */
    private Optional<WalRowDecoder.DecodedRow> decode(WalMessage.RowMessage message, RelationRoute route) {
        long xid = current().place();
        WalRowDecoder decoder = route.decoder();
        TrackedTable.Cut cut = route.cut();
        return decoder == null || (cut != null && cut.backfillCovers(xid))
                ? Optional.empty()
                : Optional.of(
                        decoder.decode(message, cut != null && cut.before().sees(xid)));
    }

    private void row(WalMessage.RowMessage message, RelationRoute route, Optional<WalRowDecoder.DecodedRow> outcome) {
        WalRowDecoder decoder = route.decoder();
        WalRowDecoder.DecodedRow decoded = outcome.orElse(null);
        if (decoder == null || decoded == null) {
            return;
        }
        if (decoded instanceof WalRowDecoder.FullRow full) {
            batcher.add(decoder, current(), ordinal, full.change());
        } else if (decoded.contradictory() && catchUp()) {
            RelationRoute later = route(message.relation());
            row(message, later, decode(message, later));
        } else if (decoded instanceof WalRowDecoder.KeysOnly keys) {
            batcher.refetch(decoder, current(), keys);
        } else {
            tables.markStale(message.relation());
        }
    }

    private RelationRoute route(long oid) {
        RelationRoute route = routes.get(oid);
        if (route == null) {
            route = findRoute(oid);
            if ((route.decoder() == null || !route.decoder().expected()) && catchUp()) {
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
        return tables.route(relation);
    }

    private void truncate(List<Long> oids) {
        if (oids.stream().anyMatch(oid -> tables.root(oid) == null)) {
            catchUp();
        }
        List<SchemaChange> changes = tables.truncate(oids, current().place());
        ordinal++;
        if (!changes.isEmpty()) {
            barrier(changes, here(), true);
        }
    }

    /** Brings the definitions up to this transaction. False if they were there already. */
    private boolean catchUp() {
        long xid = current().place();
        if (tables.areKnownAfter(xid)) {
            return false;
        }
        follow(poller.after(xid), here());
        return true;
    }

    private void follow(CatalogPoll catalog, WalPosition position) {
        tables.follow(catalog, boundary.lsn()).ifPresent(changes -> {
            routes.clear();
            if (!changes.isEmpty()) {
                barrier(changes, position, false);
            }
            reportFailures();
        });
    }

    void reportFailures() {
        batcher.flush();
        tables.takeFailures().forEach(failure -> queue.put(failure, 0));
    }

    private void barrier(List<SchemaChange> changes, WalPosition position, boolean logged) {
        batcher.flush();
        Instant committed =
                transaction == null || (standby && !inTransaction) ? Instant.now() : transaction.committed();
        String text = SchemaChangeText.of(changes);
        queue.put(new Change.Barrier(changes, text, committed, position.position(), takeEdits(), logged), 0);
    }

    private SourceState takeEdits() {
        return tables.takeEdits().and(exclusions.takeEdits());
    }

    private WalPosition here() {
        return boundary.inside(new Lsn(current().offset()), current().committed(), ordinal);
    }

    private Transaction current() {
        if (transaction == null) {
            throw new IllegalArgumentException("a change comes outside a transaction");
        }
        return transaction;
    }
}
