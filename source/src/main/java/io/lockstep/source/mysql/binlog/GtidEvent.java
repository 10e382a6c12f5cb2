package io.lockstep.source.mysql.binlog;

import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.lockstep.model.Transaction;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.server.BinlogPosition.BinlogFile;
import io.lockstep.source.mysql.value.Temporals;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;

/**
 * The event that every transaction begins with, whether or not it has a GTID.
 *
 * @param origin a server's UUID and optional tag; empty for an anonymous transaction
 */
public record GtidEvent(String origin, long number, long committedMicros, long serverId) {
    private static final int LOGICAL_CLOCK_BYTES = 17;
    private static final int TIMESTAMP_BYTES = 7;
    private static final long TIMESTAMP_MASK = (1L << 55) - 1;

    public static GtidEvent read(BinlogEvent event) {
        ByteCursor body = event.body();
        if (event.type() == BinlogEvent.TAGGED_GTID) {
            return tagged(body, event.serverId());
        }
        body.skip(1);
        UUID server = new UUID(body.big(8), body.big(8));
        long number = body.little(8);
        long micros = body.remaining() < LOGICAL_CLOCK_BYTES + TIMESTAMP_BYTES
                ? event.second() * Temporals.MICROS_PER_SECOND
                : body.from(LOGICAL_CLOCK_BYTES).little(TIMESTAMP_BYTES) & TIMESTAMP_MASK;
        return new GtidEvent(
                event.type() == BinlogEvent.GTID ? server.toString() : "", number, micros, event.serverId());
    }

    private static GtidEvent tagged(ByteCursor body, long serverId) {
        try {
            GtidTaggedEventData data = new GtidTaggedEventDataDeserializer()
                    .deserialize(new ByteArrayInputStream(body.take(body.remaining())));
            MySqlGtid gtid = data.getMySqlGtid();
            String origin = gtid.getServerId() + (gtid.getTag() == null ? "" : ":" + gtid.getTag());
            return new GtidEvent(origin, gtid.getTransactionId(), data.getImmediateCommitTimestamp(), serverId);
        } catch (IOException e) {
            throw new ByteCursor.Malformed("an unreadable tagged GTID (" + e.getMessage() + ")");
        }
    }

    /** Whether a transaction's id is a GTID, rather than a file and an offset. */
    public static boolean isGtid(String id) {
        return id.indexOf('@') < 0;
    }

    public boolean isAnonymous() {
        return origin.isEmpty();
    }

    /** An anonymous id includes the file's creation time, since names and offsets are used again after a reset. */
    public Transaction at(BinlogFile file, long offset) {
        String id = isAnonymous() ? file.name() + ":" + offset + "@" + file.created() : origin + ":" + number;
        Instant committed = Instant.EPOCH.plus(committedMicros, ChronoUnit.MICROS);
        return new Transaction(id, file.place(offset), committed, serverId, file.name(), offset);
    }
}
