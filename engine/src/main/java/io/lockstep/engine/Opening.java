package io.lockstep.engine;

import io.lockstep.config.Policies;
import io.lockstep.model.source.Start;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a run begins, and what that says of the tables that are in ClickHouse already.
 *
 * @param jump set where an operator chose the position
 */
record Opening(Start start, Trust trust, Checkpoint.@Nullable Jump jump) {
    /** Which tables that Lockstep meets for the first time need no copy. */
    enum Trust {
        NONE,
        EXISTING,
        ALL
    }

    static Opening of(OffsetStore store, Policies policies, Predecessor predecessor, boolean skipDdl) {
        Checkpoint saved = store.checkpoint().orElse(null);
        Trust configured = policies.firstCopy() ? Trust.NONE : Trust.ALL;
        if (saved == null) {
            // What a predecessor left says nothing of a source that has replaced its own.
            return (store.sourceReplaced() ? Predecessor.NONE : predecessor)
                    .handover()
                    .map(left -> new Opening(
                            new Start.Elsewhere(left.position(), Map.of(), left.history()),
                            left.copied() && policies.firstCopy() ? Trust.EXISTING : configured,
                            null))
                    .orElseGet(() -> new Opening(new Start.Fresh(), configured, null));
        }
        if (saved.jump() == null) {
            return new Opening(new Start.Resume(saved.position(), store.notes(), skipDdl), Trust.NONE, null);
        }
        Trust trust = store.tables().isEmpty() ? configured : Trust.NONE;
        return new Opening(new Start.Elsewhere(saved.position(), store.notes(), List.of()), trust, saved.jump());
    }

    boolean skipsDdl() {
        return start instanceof Start.Resume resume && resume.skipDdl();
    }
}
