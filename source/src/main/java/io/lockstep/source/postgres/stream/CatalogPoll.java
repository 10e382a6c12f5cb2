package io.lockstep.source.postgres.stream;

import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.XidSnapshot;
import java.util.Map;
import java.util.Set;

/**
 * The included tables as one snapshot of the database shows them. It runs ahead of the stream.
 *
 * @param sequence rises with each look
 * @param tables by OID; the very same map for as long as nothing changes
 * @param unsettled tables whose place in the publications has not yet taken effect for every transaction
 * @param writeCounters for each table that is not wholly published, a text that changes when its rows change unseen
 */
record CatalogPoll(
        long sequence,
        XidSnapshot xids,
        Map<Long, PostgresTable> tables,
        Set<Long> unsettled,
        Map<Long, String> writeCounters) {}
