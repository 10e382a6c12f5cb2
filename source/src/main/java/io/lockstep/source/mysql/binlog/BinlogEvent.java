package io.lockstep.source.mysql.binlog;

import io.lockstep.source.mysql.connection.ByteCursor;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * A binlog event. Its body is valid only until the next event is read.
 *
 * @param second when it was written; 0 for one that the server made up for this connection
 * @param end the low 32 bits of the offset at which it ends; 0 if it has no offset of its own in the file
 * @param rest set if the event is too large to hold: it has what follows {@code body}, and checks the sum at its end
 */
public record BinlogEvent(
        int type,
        int flags,
        long second,
        long serverId,
        long size,
        long end,
        ByteCursor body,
        @Nullable InputStream rest) {
    static final int HEADER_BYTES = 19;

    public static final int QUERY = 2;
    public static final int ROTATE = 4;
    public static final int FORMAT_DESCRIPTION = 15;
    public static final int XID = 16;
    public static final int EXECUTE_LOAD_QUERY = 18;
    public static final int TABLE_MAP = 19;
    public static final int WRITE_ROWS_V1 = 23;
    public static final int UPDATE_ROWS_V1 = 24;
    public static final int DELETE_ROWS_V1 = 25;
    public static final int INCIDENT = 26;
    public static final int HEARTBEAT = 27;
    public static final int WRITE_ROWS = 30;
    public static final int UPDATE_ROWS = 31;
    public static final int DELETE_ROWS = 32;
    public static final int GTID = 33;
    public static final int ANONYMOUS_GTID = 34;
    public static final int XA_PREPARE = 38;
    public static final int PARTIAL_UPDATE_ROWS = 39;
    static final int TRANSACTION_PAYLOAD = 40;
    public static final int TAGGED_GTID = 42;
    private static final int FIRST_OF_MARIADB = 160;
    public static final int MARIADB_GTID = 162;
    static final int COMPRESSED_QUERY = 165;
    static final int COMPRESSED_WRITE_ROWS = 166;
    static final int COMPRESSED_DELETE_ROWS = 168;

    private static final int IGNORABLE_FLAG = 0x80;

    /** Reads the header. The body is added by {@link #with}. */
    static BinlogEvent header(ByteCursor header) {
        long second = header.little(4);
        int type = header.u8();
        long serverId = header.little(4);
        long size = header.little(4);
        long end = header.little(4);
        BinlogEvent event = new BinlogEvent(type, (int) header.little(2), second, serverId, size, end, header, null);
        ByteCursor.require(event.size >= HEADER_BYTES && event.size < Integer.MAX_VALUE, "an event of impossible size");
        boolean ignorable = (event.flags & IGNORABLE_FLAG) != 0;
        if (type > TAGGED_GTID && !ignorable && (type < FIRST_OF_MARIADB || type > COMPRESSED_DELETE_ROWS)) {
            throw new ByteCursor.Malformed("an event of the unknown type " + type);
        }
        return event;
    }

    public boolean hasRows() {
        return (type >= WRITE_ROWS_V1 && type <= DELETE_ROWS_V1)
                || (type >= WRITE_ROWS && type <= DELETE_ROWS)
                || type == PARTIAL_UPDATE_ROWS;
    }

    /** With a copy of what is left of its body, which outlasts the next event. */
    public BinlogEvent copy() {
        return with(new ByteCursor(body.from(0).take(body.remaining())), rest, end);
    }

    BinlogEvent with(ByteCursor newBody, @Nullable InputStream newRest, long newEnd) {
        return new BinlogEvent(type, flags, second, serverId, size, newEnd, newBody, newRest);
    }
}
