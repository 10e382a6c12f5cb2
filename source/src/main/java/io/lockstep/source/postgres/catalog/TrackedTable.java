package io.lockstep.source.postgres.catalog;

import org.jspecify.annotations.Nullable;

/**
 * A table as the feed last delivered it, which may be ahead of the stream.
 *
 * @param cut set where rows from before the table's last change cannot be taken as they come
 * @param counter as it stood when the table was last owed: see {@code CatalogPoll.writeCounters}
 * @param stale whether the stream has had changes that it could not spell out, and the table is yet to be owed for them
 */
public record TrackedTable(PostgresTable table, @Nullable Cut cut, String counter, boolean stale) {
    /** The transactions before a change. If the table is {@code copied} for that change, the copy holds their rows. */
    public record Cut(XidSnapshot before, boolean copied) {}

    public TrackedTable backfillRequested(String newCounter) {
        return new TrackedTable(table, cut, newCounter, false);
    }
}
