package io.lockstep.connect.sink.envelope;

import org.apache.kafka.connect.data.Struct;

/**
 * Where a change stands in its source's log. None of these numbers can be trusted alone: a failover starts other files,
 * a restore gives out LSNs and GTIDs again, and clocks and LSNs do not rise in commit order. So two places are in order
 * only if all of them agree. The names of the components are stored.
 *
 * @param log places in different logs have no order; empty where there is no place, as for a snapshot's row
 * @param offset the change's own position
 * @param transaction rises from one transaction to the next; 0 if it is not known
 * @param micros the source's time
 */
public record LogPlace(String log, long offset, long transaction, long micros) {
    public static final LogPlace NONE = new LogPlace("", 0, 0, 0);

    private static final String WAL = "wal";
    private static final int POSITION_BITS = 36;

    /** Whether this surely comes before the other. */
    public boolean precedes(LogPlace other) {
        return offset < other.offset && transaction <= other.transaction && micros <= other.micros && sharesLog(other);
    }

    /**
     * Whether Debezium sends this before the other, if both are of one history. A binlog's offsets say nothing within a
     * transaction, whose rest may come from another server.
     */
    public boolean sentBefore(LogPlace other) {
        if (transaction == 0 || !sharesLog(other)) {
            return false;
        } else if (log.equals(WAL)) {
            // All changes of a transaction have its commit's time.
            return micros == other.micros ? precedes(other) : transaction < other.transaction;
        }
        return transaction < other.transaction && offset < other.offset;
    }

    /** Whether this is in the other's transaction, and may have been sent before it or after it. */
    public boolean tiesWith(LogPlace other) {
        return sharesLog(other)
                && (offset == other.offset
                        ? micros == other.micros
                        : !log.equals(WAL) && transaction == other.transaction && offset < other.offset);
    }

    /** Once a binlog file's positions have overflowed, the rest of them have no order either. */
    public LogPlace after(LogPlace previous) {
        boolean overflowed = previous.log.isEmpty() && previous.offset > 0;
        return overflowed && previous.offset >> POSITION_BITS == offset >> POSITION_BITS ? previous : this;
    }

    private boolean sharesLog(LogPlace other) {
        return !log.isEmpty() && log.equals(other.log);
    }

    static LogPlace of(DebeziumConnector connector, Struct source, long micros) {
        return switch (connector) {
            case MYSQL -> inBinlog(source, micros);
            case POSTGRES -> inWal(source, micros);
            case SQL_SERVER -> inTransactionLog(Structs.text(source, "commit_lsn"), micros);
            case MONGODB -> {
                long time = ((micros / 1_000_000) << 31) | Structs.number(source, "ord");
                yield new LogPlace("oplog", time, time, micros);
            }
        };
    }

    /** A GTID is {@code uuid:number}, or MariaDB's {@code domain-server-number}. */
    private static LogPlace inBinlog(Struct source, long micros) {
        String file = Structs.text(source, "file");
        long start = digits(file, file.lastIndexOf('.') + 1) << POSITION_BITS;
        long position = Structs.number(source, "pos");
        long offset = start + position;
        String gtid = Structs.text(source, "gtid");
        int number = Math.max(gtid.lastIndexOf(':'), gtid.lastIndexOf('-')) + 1;
        if (number == 0 && (position < 0 || position > Integer.MAX_VALUE)) {
            // A position has 32 bits, and a transaction may be larger. A compressed one has none of its own.
            return new LogPlace("", start, 0, micros);
        }
        return number == 0
                ? new LogPlace(Long.toString(Structs.number(source, "server_id")), offset, offset, micros)
                : new LogPlace(gtid.substring(0, number), offset, digits(gtid, number), micros);
    }

    /** The sequence is {@code ["LSN of the last commit","LSN"]}, and its first may be null. */
    private static LogPlace inWal(Struct source, long micros) {
        long lsn = Structs.number(source, "lsn");
        return lsn == 0 ? NONE : new LogPlace(WAL, lsn, digits(Structs.text(source, "sequence"), 2), micros);
    }

    /** An LSN is {@code file:block:slot}, in hex. The commits of one block count as one place. */
    private static LogPlace inTransactionLog(String lsn, long micros) {
        if (lsn.length() != "00000000:00000000:0000".length()) {
            return NONE;
        }
        long block = Long.parseLong(lsn, 0, 8, 16) << 32 | Long.parseLong(lsn, 9, 17, 16);
        return new LogPlace("log", block, block, micros);
    }

    private static long digits(String text, int from) {
        long number = 0;
        for (int i = from; i < text.length() && text.charAt(i) >= '0' && text.charAt(i) <= '9'; i++) {
            number = 10 * number + text.charAt(i) - '0';
        }
        return number;
    }
}
