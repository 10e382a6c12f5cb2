package io.lockstep.model.source;

/** The lock that makes one process a pipeline's only writer. The source frees it after 8 seconds with no confirmation. */
public interface Lease extends AutoCloseable {
    /**
     * The one server on which no other process can hold the lock meanwhile. Empty if that is not sure, as behind a pooler.
     * Does not wait.
     */
    String server();

    /** Throws an outage unless the lock is still held. */
    void confirm();

    @Override
    void close();
}
