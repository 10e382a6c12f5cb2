package io.lockstep.model.source;

import io.lockstep.model.Change;
import io.lockstep.model.Position;
import java.time.Duration;
import java.util.List;

/**
 * A source's log from one position on, and reads that are consistent with it. After any problem from {@link #poll} the
 * stream is closed and another is opened: it never reconnects or replays by itself.
 */
public interface ChangeStream extends AutoCloseable {
    /** The next changes, as soon as there are any; none after {@code wait}. What is buffered is bounded in bytes. */
    List<Change> poll(Duration wait);

    /** Cuts short the wait of the current {@link #poll}, or else of the next. From any thread, even once closed. */
    void wake();

    /**
     * Asks for a {@link Change.Watermark} with this token, without waiting. It comes between transactions, after a
     * position that follows all that had happened on the source before this call: commits, schema changes, and the end
     * of every prepared transaction whose rows could otherwise be missed. Tokens rise. It is called about once a
     * second.
     */
    void requestWatermark(long token);

    /** This position is saved: the source may free its log up to here. */
    void acknowledge(Position saved);

    /** Of the server whose log this is. Its ids may grow as the cluster does. Does not wait. */
    SourceIdentity identity();

    TableReader reader();

    @Override
    void close();
}
