package io.lockstep.source.mysql.stream;

import io.lockstep.model.Transaction;
import io.lockstep.source.mysql.binlog.BinlogEvent;
import io.lockstep.source.mysql.binlog.GtidEvent;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.Gtids;

/** Where in the log the feed stands: after its last event, and at its last boundary between transactions. */
final class BinlogCursor {
    private static final long OFFSET_WRAP = 1L << 32;

    private final String server;
    private final long startPlace;
    private BinlogPosition.File file;
    private long offset;
    private Gtids seen;
    /** Whether {@link #seen} holds every transaction before this place, and so can stand for it on another server. */
    private boolean complete;

    private BinlogPosition boundary;

    BinlogCursor(String server, BinlogPosition start) {
        BinlogPosition.File startFile = start.file();
        Gtids gtids = start.gtids();
        this.server = server;
        this.startPlace = start.place();
        this.file = startFile == null ? new BinlogPosition.File(server, "", 0, 0) : startFile;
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
    void pass(BinlogEvent event) {
        long end = offset / OFFSET_WRAP * OFFSET_WRAP + event.end();
        if (event.type() == BinlogEvent.ROTATE) {
            offset = event.body().little(8);
            String name = event.body().text(event.body().remaining());
            file = name.equals(file.name()) ? file : BinlogPosition.File.of(server, name);
        } else if (event.type() == BinlogEvent.HEARTBEAT) {
            offset = Math.max(offset, end);
        } else if (event.end() != 0) {
            offset = end < offset ? end + OFFSET_WRAP : end;
        }
    }

    /** Takes a format description. False if the file is not the one that the position was in, but a namesake. */
    boolean recognizes(BinlogEvent format) {
        boolean same = file.born() == 0 || file.born() == format.second();
        file = same ? file.bornAt(format.second()) : file;
        return same;
    }

    /** Opens the transaction whose first event, of this size, has just been passed. */
    OpenTransaction begin(GtidEvent start, long size) {
        Transaction transaction = start.at(file, offset - size);
        boolean repeated = transaction.place() < startPlace;
        if (start.isAnonymous()) {
            complete = false;
        } else {
            // A replica may have logged transactions in another order than the server that it has replaced.
            repeated |= seen.contains(start.origin(), start.number(), start.number());
            seen = seen.with(start.origin(), start.number(), start.number());
        }
        return new OpenTransaction(transaction, repeated);
    }

    /** Called after an event that no transaction continues beyond. */
    void reachBoundary() {
        if (file.place(offset) >= startPlace && file.place(offset) != boundary.place()) {
            boundary = new BinlogPosition(file, offset, complete ? seen : null, "");
        } else if (file.place(offset) == boundary.place()) {
            boundary = boundary.at(file, offset);
        }
    }

    /** Adds the transactions that the server had executed by a place that has been passed. */
    void learn(Gtids executed) {
        seen = seen.with(executed);
        complete = true;
        boundary = boundary.with(seen);
    }

    @Override
    public String toString() {
        return file.name() + ":" + offset;
    }
}
