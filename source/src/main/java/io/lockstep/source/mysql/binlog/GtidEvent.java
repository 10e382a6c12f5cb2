package io.lockstep.source.mysql.binlog;

import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.lockstep.model.Transaction;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.server.BinlogPosition.BinlogFile;
import io.lockstep.source.mysql.server.Gtids;
import io.lockstep.source.mysql.value.Temporals;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;

/**
 * The event that every transaction begins with, whether or not it has a GTID.
 *
 * @param origin a server's UUID and optional tag, or MariaDB's domain and server id; empty for an anonymous transaction
 */
public record GtidEvent(String origin, long number, long committedMicros, long serverId) {
    private static final int LOGICAL_CLOCK_BYTES = 17;
    private static final int TIMESTAMP_BYTES = 7;
    private static final long TIMESTAMP_MASK = (1L << 55) - 1;

    /**
     * MariaDB's event, which also tells how its transaction ends.
     *
     * @param explicit false for one statement with no commit
     * @param xa whether it ends with XA PREPARE
     */
    public record OfMariaDb(GtidEvent gtid, boolean explicit, boolean xa) {
        private static final int STANDALONE = 1;
        private static final int PREPARED_XA = 64;

        public static OfMariaDb read(BinlogEvent event) {
            long number = event.body().little(8);
            ByteCursor.require(number > 0, "a GTID with an impossible number");
            String origin = event.body().little(4) + "-" + event.serverId();
            int flags = event.body().u8();
            GtidEvent gtid =
                    new GtidEvent(origin, number, event.second() * Temporals.MICROS_PER_SECOND, event.serverId());
            return new OfMariaDb(gtid, (flags & STANDALONE) == 0, (flags & PREPARED_XA) != 0);
        }
    }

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
        String id = isAnonymous()
                ? file.name() + ":" + offset + "@" + file.created()
                : origin + (Gtids.hasDomain(origin) ? "-" : ":") + number;
        Instant committed = Instant.EPOCH.plus(committedMicros, ChronoUnit.MICROS);
        return new Transaction(id, file.place(offset), committed, serverId, file.name(), offset);
    }
}
