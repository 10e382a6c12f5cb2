package io.lockstep.source.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Problem;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.UUID;

/**
 * Writes marks into the log, each after a look at the catalog, and knows them when they come back in the stream. They
 * also give an idle stream positions, so that the slot advances while only other databases write.
 */
final class Marks {
    private static final String PREFIX = "lockstep";

    /** While the stream is far behind, the newest mark takes the place of the one before it. */
    private static final int MOST_WAITING = 32;

    private final Server server;

    private final String feed = UUID.randomUUID().toString();
    private final Deque<Reached> waiting = new ArrayDeque<>();

    /** The stream has passed all that this catalog shows. */
    record Reached(Catalog catalog, long token, Lsn logEnd) {}

    Marks(Server server) {
        this.server = server;
    }

    /** A message outside a transaction would wait for something else to flush the log. */
    void emit(Catalog catalog, long token) {
        boolean standby = server.facts().standby();
        Lsn logEnd = standby ? appliedEnd() : new Lsn(0);
        synchronized (this) {
            if (waiting.size() == MOST_WAITING) {
                waiting.removeLast();
            }
            waiting.add(new Reached(catalog, token, logEnd));
        }
        if (!standby) {
            server.rows("SELECT pg_logical_emit_message(true, " + Sql.text(PREFIX) + ", " + Sql.text(content(catalog))
                    + ")");
        }
    }

    /**
     * A standby can write no mark, so there a mark is the place up to which it had applied the log. Gives the last one
     * that is passed.
     */
    synchronized Optional<Reached> pass(Lsn sent) {
        Reached last = null;
        while (!waiting.isEmpty()
                && waiting.getFirst().logEnd.value() != 0
                && !waiting.getFirst().logEnd.isAfter(sent)) {
            last = waiting.removeFirst();
        }
        return Optional.ofNullable(last);
    }

    private Lsn appliedEnd() {
        Cells row = server.row("SELECT pg_is_in_recovery(), pg_last_wal_replay_lsn()");
        if (!row.flag(0)) {
            throw new Problem.Outage(server + " has been promoted.", null);
        }
        return Lsn.parse(row.text(1));
    }

    synchronized Optional<Reached> reach(Message.Emitted message) {
        Reached next = waiting.peekFirst();
        return next != null
                        && message.prefix().equals(PREFIX)
                        && message.content()
                                .equals(ByteBuffer.wrap(content(next.catalog).getBytes(UTF_8)))
                ? Optional.of(waiting.removeFirst())
                : Optional.empty();
    }

    private String content(Catalog catalog) {
        return feed + " " + catalog.sequence();
    }
}
