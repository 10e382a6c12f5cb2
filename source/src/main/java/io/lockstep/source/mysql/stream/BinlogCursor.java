package io.lockstep.source.mysql.stream;

import io.lockstep.model.Transaction;
import io.lockstep.source.mysql.binlog.BinlogEvent;
import io.lockstep.source.mysql.binlog.GtidEvent;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.BinlogPosition.BinlogFile;
import io.lockstep.source.mysql.server.Gtids;

/** The stream's progress in the binlog: the end of its last event, and its last boundary between transactions. */
final class BinlogCursor {
    private static final long OFFSET_WRAP = 1L << 32;

    private final String server;
    private final long startPlace;
    private final long mixedUntil;
    private BinlogFile file;
    private long offset;
    private Gtids seen;
    /** Whether {@link #seen} holds every earlier transaction, and so is a valid position on another server. */
    private boolean complete;

    private BinlogPosition boundary;

    /** The new transactions before {@link #mixedUntil}. Only the first of each domain must follow on from the position. */
    private Gtids joined = Gtids.NONE;

    /** The log does not go on from the position. The message completes "the binary log has". */
    static final class LogGap extends RuntimeException {
        LogGap(String what) {
            super(what);
        }
    }

    /** @param mixedUntil the place up to which MariaDB's log may hold transactions that were seen on another server */
    BinlogCursor(String server, BinlogPosition start, long mixedUntil) {
        this.mixedUntil = mixedUntil;
        BinlogFile startFile = start.file();
        Gtids gtids = start.gtids();
        this.server = server;
        this.startPlace = start.place();
        this.file = startFile == null
                ? new BinlogFile(server, "", 0, 0)
                : BinlogFile.of(server, startFile.name()).createdAt(startFile.created());
        this.seen = gtids == null ? Gtids.NONE : gtids;
        this.complete = gtids != null;
        this.boundary = start;
    }

    BinlogPosition boundary() {
        return boundary;
    }

    Gtids seen() {
        return seen;
    }

    /** Moves past an event. Offsets have 32 bits, though one huge transaction can make a file longer. */
    void advance(BinlogEvent event) {
        long end = offset / OFFSET_WRAP * OFFSET_WRAP + event.end();
        if (event.type() == BinlogEvent.ROTATE) {
            offset = event.body().little(8);
            String name = event.body().text(event.body().remaining());
            file = name.equals(file.name()) ? file : BinlogFile.of(server, name);
        } else if (event.type() == BinlogEvent.HEARTBEAT) {
            offset = Math.max(offset, end);
        } else if (event.end() != 0) {
            offset = end < offset ? end + OFFSET_WRAP : end;
        }
    }

    /** Takes a format description event. False if the file has the name of the position's, but was created anew. */
    boolean isSameFile(BinlogEvent format) {
        boolean same = file.created() == 0 || file.created() == format.second();
        file = same ? file.createdAt(format.second()) : file;
        return same;
    }

    /** Opens the transaction whose first event, of this size, has just been read. */
    OpenTransaction begin(GtidEvent start, long size) {
        Transaction transaction = start.at(file, offset - size);
        boolean replayed = transaction.place() < startPlace;
        if (start.isAnonymous()) {
            complete = false;
        } else if (Gtids.hasDomain(start.origin())) {
            replayed |= transaction.place() < mixedUntil && wasSeenElsewhere(start);
            seen = replayed ? seen : seen.with(start.origin(), 1, start.number());
        } else {
            // A replica may have logged transactions in another order than the server that it has replaced.
            replayed |= seen.contains(start.origin(), start.number(), start.number());
            seen = seen.with(start.origin(), start.number(), start.number());
        }
        return new OpenTransaction(transaction, replayed);
    }

    /** A server that was made from a backup has not logged the transactions in that. */
    private boolean wasSeenElsewhere(GtidEvent start) {
        if (seen.reaches(start.origin(), start.number())) {
            return true;
        }
        if (joined.lastInDomain(start.origin()) == 0 && start.number() > seen.lastInDomain(start.origin()) + 1) {
            throw new LogGap("nothing before the GTID " + start.origin() + "-" + start.number());
        }
        joined = joined.with(start.origin(), 1, start.number());
        return false;
    }

    /** Called after an event that leaves no transaction open. */
    void reachBoundary() {
        // A position with no server resumes by its GTIDs.
        BinlogFile saved = file.place(offset) < mixedUntil ? file.ofNoServer() : file;
        if (file.place(offset) >= startPlace && file.place(offset) != boundary.place()) {
            boundary = new BinlogPosition(saved, offset, complete ? seen : null, "");
        } else if (file.place(offset) == boundary.place()) {
            boundary = boundary.at(saved, offset);
        }
    }

    /** Adds the transactions that the server had executed at a position that the stream has passed. */
    void addExecuted(Gtids executed) {
        seen = seen.with(executed);
        complete = true;
        boundary = boundary.with(seen);
    }

    @Override
    public String toString() {
        return file.name() + ":" + offset;
    }
}
