package io.lockstep.source.mysql;

/**
 * A binlog event. Its body is valid only until the next event is read.
 *
 * @param second when it was written; 0 for one that the server made up for this connection
 * @param end the low 32 bits of the offset at which it ends; 0 if it has no place of its own in the file
 */
record Event(int type, long second, long serverId, long size, long end, Bytes body) {
    static final int HEADER_BYTES = 19;

    static final int QUERY = 2;
    static final int ROTATE = 4;
    static final int FORMAT_DESCRIPTION = 15;
    static final int XID = 16;
    static final int EXECUTE_LOAD_QUERY = 18;
    static final int TABLE_MAP = 19;
    static final int WRITE_ROWS_V1 = 23;
    static final int UPDATE_ROWS_V1 = 24;
    static final int DELETE_ROWS_V1 = 25;
    static final int INCIDENT = 26;
    static final int HEARTBEAT = 27;
    static final int WRITE_ROWS = 30;
    static final int UPDATE_ROWS = 31;
    static final int DELETE_ROWS = 32;
    static final int GTID = 33;
    static final int ANONYMOUS_GTID = 34;
    static final int XA_PREPARE = 38;
    static final int PARTIAL_UPDATE_ROWS = 39;
    static final int TRANSACTION_PAYLOAD = 40;
    static final int TAGGED_GTID = 42;

    private static final int IGNORABLE_FLAG = 0x80;

    /** With no body yet. */
    static Event header(Bytes header) {
        long second = header.little(4);
        int type = header.u8();
        Event event = new Event(type, second, header.little(4), header.little(4), header.little(4), header);
        Bytes.require(event.size >= HEADER_BYTES && event.size < Integer.MAX_VALUE, "an event of impossible size");
        boolean ignorable = (header.little(2) & IGNORABLE_FLAG) != 0;
        if (type > TAGGED_GTID && !ignorable) {
            throw new Bytes.Malformed("an event of the unknown type " + type);
        }
        return event;
    }

    Event with(Bytes newBody, long newEnd) {
        return new Event(type, second, serverId, size, newEnd, newBody);
    }
}
