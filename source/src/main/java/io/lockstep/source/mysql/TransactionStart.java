package io.lockstep.source.mysql;

import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.lockstep.model.Transaction;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;

/**
 * The event that every transaction begins with, whether or not it has a GTID.
 *
 * @param origin a server's UUID and optional tag; empty for an anonymous transaction
 */
record TransactionStart(String origin, long number, long committedMicros, long serverId) {
    private static final int LOGICAL_CLOCK_BYTES = 17;
    private static final int TIMESTAMP_BYTES = 7;
    private static final long TIMESTAMP_MASK = (1L << 55) - 1;

    static TransactionStart read(Event event) {
        Bytes body = event.body();
        if (event.type() == Event.TAGGED_GTID) {
            return tagged(body, event.serverId());
        }
        body.skip(1);
        UUID server = new UUID(body.big(8), body.big(8));
        long number = body.little(8);
        long micros = body.remaining() < LOGICAL_CLOCK_BYTES + TIMESTAMP_BYTES
                ? event.second() * Temporals.MICROS_PER_SECOND
                : body.from(LOGICAL_CLOCK_BYTES).little(TIMESTAMP_BYTES) & TIMESTAMP_MASK;
        return new TransactionStart(
                event.type() == Event.GTID ? server.toString() : "", number, micros, event.serverId());
    }

    private static TransactionStart tagged(Bytes body, long serverId) {
        try {
            GtidTaggedEventData data = new GtidTaggedEventDataDeserializer()
                    .deserialize(new ByteArrayInputStream(body.take(body.remaining())));
            MySqlGtid gtid = data.getMySqlGtid();
            String origin = gtid.getServerId() + (gtid.getTag() == null ? "" : ":" + gtid.getTag());
            return new TransactionStart(origin, gtid.getTransactionId(), data.getImmediateCommitTimestamp(), serverId);
        } catch (IOException e) {
            throw new Bytes.Malformed("an unreadable tagged GTID (" + e.getMessage() + ")");
        }
    }

    /** Whether a transaction's id is a GTID, rather than a file and an offset. */
    static boolean isGtid(String id) {
        return id.indexOf('@') < 0;
    }

    boolean isAnonymous() {
        return origin.isEmpty();
    }

    /** A file's birth is part of an anonymous id, since names and offsets come round again after a reset. */
    Transaction at(LogPosition.File file, long offset) {
        String id = isAnonymous() ? file.name() + ":" + offset + "@" + file.born() : origin + ":" + number;
        Instant committed = Instant.EPOCH.plus(committedMicros, ChronoUnit.MICROS);
        return new Transaction(id, file.place(offset), committed, serverId, file.name(), offset);
    }
}
