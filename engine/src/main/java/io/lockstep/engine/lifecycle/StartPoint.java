package io.lockstep.engine.lifecycle;

import io.lockstep.config.Policies;
import io.lockstep.model.source.StreamStart;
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
public record StartPoint(StreamStart start, Trust trust, Checkpoint.@Nullable Jump jump) {
    /** Which tables that Lockstep meets for the first time need no copy. */
    enum Trust {
        NONE,
        EXISTING,
        ALL
    }

    public static StartPoint of(OffsetStore store, Policies policies, Predecessor predecessor, boolean skipDdl) {
        Checkpoint saved = store.checkpoint().orElse(null);
        Trust configured = policies.firstCopy() ? Trust.NONE : Trust.ALL;
        if (saved == null) {
            // What a predecessor left says nothing of a source that has replaced its own.
            return (store.sourceReplaced() ? Predecessor.NONE : predecessor)
                    .handover()
                    .map(left -> new StartPoint(
                            new StreamStart.Elsewhere(left.position(), Map.of(), left.history()),
                            left.copied() && policies.firstCopy() ? Trust.EXISTING : configured,
                            null))
                    .orElseGet(() -> new StartPoint(new StreamStart.Fresh(), configured, null));
        }
        if (saved.jump() == null) {
            return new StartPoint(
                    new StreamStart.Resume(saved.position(), store.sourceState(), skipDdl), Trust.NONE, null);
        }
        Trust trust = store.tables().isEmpty() ? configured : Trust.NONE;
        return new StartPoint(
                new StreamStart.Elsewhere(saved.position(), store.sourceState(), List.of()), trust, saved.jump());
    }

    boolean skipsDdl() {
        return start instanceof StreamStart.Resume resume && resume.skipDdl();
    }
}
