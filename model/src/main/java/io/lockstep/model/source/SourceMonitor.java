package io.lockstep.model.source;

import java.util.OptionalLong;

/**
 * Looks after the source for as long as the process runs, also while no stream is open. It reconnects by itself and
 * never throws. It creates nothing, so it may run before the pipeline is known to own anything.
 */
@FunctionalInterface
public interface SourceMonitor extends AutoCloseable {
    /** The log that the source holds on to for this pipeline, as last measured. Does not wait. */
    OptionalLong retainedBytes();

    @Override
    default void close() {}
}
