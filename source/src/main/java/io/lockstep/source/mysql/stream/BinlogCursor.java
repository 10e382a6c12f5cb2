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
    private BinlogFile file;
    private long offset;
    private Gtids seen;
    /** Whether {@link #seen} holds every earlier transaction, and so is a valid position on another server. */
    private boolean complete;

    private BinlogPosition boundary;

    BinlogCursor(String server, BinlogPosition start) {
        BinlogFile startFile = start.file();
        Gtids gtids = start.gtids();
        this.server = server;
        this.startPlace = start.place();
        this.file = startFile == null ? new BinlogFile(server, "", 0, 0) : startFile;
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
        } else {
            // A replica may have logged transactions in another order than the server that it has replaced.
            replayed |= seen.contains(start.origin(), start.number(), start.number());
            seen = seen.with(start.origin(), start.number(), start.number());
        }
        return new OpenTransaction(transaction, replayed);
    }

    /** Called after an event that leaves no transaction open. */
    void reachBoundary() {
        if (file.place(offset) >= startPlace && file.place(offset) != boundary.place()) {
            boundary = new BinlogPosition(file, offset, complete ? seen : null, "");
        } else if (file.place(offset) == boundary.place()) {
            boundary = boundary.at(file, offset);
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
