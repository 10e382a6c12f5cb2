package io.lockstep.model.source;

/** The lock that makes one process a pipeline's only writer. The source frees it after 8 seconds with no confirmation. */
public interface Lease extends AutoCloseable {
    /** Throws an outage unless the lock is still held. */
    void confirm();

    @Override
    void close();
}
