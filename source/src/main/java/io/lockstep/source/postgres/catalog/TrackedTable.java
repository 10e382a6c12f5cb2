package io.lockstep.source.postgres.catalog;

import org.jspecify.annotations.Nullable;

/**
 * A table as the change stream last delivered it. The definition comes from the catalog, so it may be ahead of the WAL.
 *
 * @param cut set if rows written before the table's last schema change cannot be decoded with this definition
 * @param counter the table's write counter at its last backfill request: see {@code CatalogPoll#writeCounters}
 * @param stale whether the stream had changes that it could not decode, and no backfill is requested for them yet
 */
public record TrackedTable(PostgresTable table, @Nullable Cut cut, String counter, boolean stale) {
    /**
     * The transactions before a poll that every tracked definition has followed, as at a schema change. If that {@code
     * copied} the table, the backfill has their rows.
     */
    public record Cut(XidSnapshot before, boolean copied) {
        public boolean backfillCovers(long xid) {
            return copied && before.sees(xid);
        }
    }

    public TrackedTable backfillRequested(String newCounter) {
        return new TrackedTable(table, cut, newCounter, false);
    }
}
