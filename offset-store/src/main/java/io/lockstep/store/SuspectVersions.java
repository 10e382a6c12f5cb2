package io.lockstep.store;

import io.lockstep.model.TableSchema;

/**
 * The versions that may hold commits which the source has lost: those above a {@link PastCheckpoint}'s, up to and including
 * {@code until}.
 */
public record SuspectVersions(long streamed, long read, long until) {
    /** Only the stream writes single rows to a table with no key. */
    public long above(TableSchema table) {
        return table.keyless() ? streamed : read;
    }
}
