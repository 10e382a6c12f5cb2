package io.lockstep.source.postgres.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Problem;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.WalMessage;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.UUID;

/**
 * Writes marks into the log, each after a look at the catalog, and knows them when they come back in the stream. They
 * also give an idle stream positions, so that the slot advances while only other databases write.
 */
final class WalWatermarks {
    private static final String PREFIX = "lockstep";

    /** While the stream is far behind, the newest mark takes the place of the one before it. */
    private static final int MOST_WAITING = 32;

    private final PostgresConnections server;

    private final String feed = UUID.randomUUID().toString();
    private final Deque<SentWatermark> waiting = new ArrayDeque<>();

    /** The stream has passed all that this catalog shows. */
    record SentWatermark(CatalogPoll catalog, long token, Lsn logEnd) {}

    WalWatermarks(PostgresConnections server) {
        this.server = server;
    }

    /** A message outside a transaction would wait for something else to flush the log. */
    void emit(CatalogPoll catalog, long token) {
        boolean standby = server.instance().standby();
        Lsn logEnd = standby ? appliedEnd() : new Lsn(0);
        synchronized (this) {
            if (waiting.size() == MOST_WAITING) {
                waiting.removeLast();
            }
            waiting.add(new SentWatermark(catalog, token, logEnd));
        }
        if (!standby) {
            server.rows("SELECT pg_logical_emit_message(true, " + PgSql.text(PREFIX) + ", "
                    + PgSql.text(content(catalog)) + ")");
        }
    }

    /**
     * A standby can write no mark, so there a mark is the place up to which it had applied the log. Gives the last one
     * that is passed.
     */
    synchronized Optional<SentWatermark> pass(Lsn sent) {
        SentWatermark last = null;
        while (!waiting.isEmpty()
                && waiting.getFirst().logEnd.value() != 0
                && !waiting.getFirst().logEnd.isAfter(sent)) {
            last = waiting.removeFirst();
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
        SentWatermark next = waiting.peekFirst();
        return next != null
                        && message.prefix().equals(PREFIX)
                        && message.content()
                                .equals(ByteBuffer.wrap(content(next.catalog).getBytes(UTF_8)))
                ? Optional.of(waiting.removeFirst())
                : Optional.empty();
    }

    private String content(CatalogPoll catalog) {
        return feed + " " + catalog.sequence();
    }
}
