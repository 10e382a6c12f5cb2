package io.lockstep.connect.pipeline;

import java.util.Optional;

/** A daemon as its task sees it, across the class loaders. */
public interface RunningPipeline extends AutoCloseable {
    /** The cause and the fix, if it has halted. Throws what has ended it, if it has ended. */
    Optional<String> halt();

    /** Drains and checkpoints, and frees the lock and the ports. */
    @Override
    void close();
}
