package io.lockstep.store;

import io.lockstep.model.TableShape;

/**
 * The versions that may hold commits which the source has lost: those above a {@link Watermark}'s, up to and including
 * {@code until}.
 */
public record SuspectVersions(long streamed, long read, long until) {
    /** Only the stream writes single rows to a table with no key. */
    public long above(TableShape table) {
        return table.keyless() ? streamed : read;
    }
}
