package io.lockstep.source.postgres.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Problem;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.WalMessage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.UUID;

/**
 * Writes watermarks into the WAL, each after a poll of the catalog, and recognises them when they come back in the
 * stream. They also give an idle stream new positions, so that the slot advances while only other databases write.
 */
final class WalWatermarks {
    private static final String PREFIX = "lockstep";

    /** Beyond this many, as when the stream is far behind, a new watermark replaces the newest pending one. */
    private static final int MAX_PENDING = 32;

    private final PostgresConnections server;
    private final String streamId = UUID.randomUUID().toString();
    private final Deque<SentWatermark> pending = new ArrayDeque<>();

    /** Once the stream reaches it, it has passed all that {@code catalog} shows. {@code logEnd} is for standbys. */
    record SentWatermark(CatalogPoll catalog, long token, Lsn logEnd) {}

    WalWatermarks(PostgresConnections server) {
        this.server = server;
    }

    boolean onStandby() {
        return server.instance().standby();
    }

    /** The message is transactional, since any other would wait for something else to flush the WAL. */
    void emit(CatalogPoll catalog, long token) {
        boolean standby = onStandby();
        Lsn logEnd = standby ? appliedEnd() : new Lsn(0);
        synchronized (this) {
            if (pending.size() == MAX_PENDING) {
                pending.removeLast();
            }
            pending.add(new SentWatermark(catalog, token, logEnd));
        }
        if (!standby) {
            server.rows("SELECT pg_logical_emit_message(true, " + PgSql.text(PREFIX) + ", "
                    + PgSql.text(content(catalog)) + ")");
        }
    }

    /** A standby cannot write, so its watermark is the LSN that it had applied. Returns the last one passed. */
    synchronized Optional<SentWatermark> pass(Lsn sent) {
        SentWatermark last = null;
        while (!pending.isEmpty()
                && pending.getFirst().logEnd.value() != 0
                && !pending.getFirst().logEnd.isAfter(sent)) {
            last = pending.removeFirst();
        }
        return Optional.ofNullable(last);
    }

    private Lsn appliedEnd() {
        TextRow row = server.row("SELECT pg_is_in_recovery(), pg_last_wal_replay_lsn()");
        if (!row.flag(0)) {
            throw new Problem.Outage(server + " has been promoted.", null);
        }
        return Lsn.parse(row.text(1));
    }

    synchronized Optional<SentWatermark> reach(WalMessage.LogicalMessage message) {
        SentWatermark next = pending.peekFirst();
        if (next == null || !message.prefix().equals(PREFIX)) {
            return Optional.empty();
        }
        boolean ours = message.content().equals(UTF_8.encode(content(next.catalog)));
        return ours ? Optional.of(pending.removeFirst()) : Optional.empty();
    }

    private String content(CatalogPoll catalog) {
        return streamId + " " + catalog.sequence();
    }
}
