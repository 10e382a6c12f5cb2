package io.lockstep.engine.lifecycle;

import io.lockstep.model.Problem;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.StreamStart;
import io.lockstep.store.LeaseTable;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;

/**
 * Leadership of a pipeline: the lock and lease that make this process its only writer, and the state claimed under them.
 *
 * @param unfenced the connection by which the lease is kept
 */
public record Leadership(Fence fence, ClickHouse clickHouse, OffsetStore store, LeaseTable lease, ClickHouse unfenced)
        implements AutoCloseable {
    /** A leader that cannot reach the log makes way at once, since another process may reach a server that has it. */
    public ChangeStream open(Source source, StreamStart start) {
        try {
            return source.open(start);
        } catch (Problem.Outage unreachable) {
            fence.check();
            fence.shut();
            lease.release();
            throw unreachable;
        }
    }

    /** Tells the next leader that nothing of this one is under way. */
    public void resign() {
        store.batch().stopped().save();
        fence.shut();
        lease.release();
    }

    @Override
    public void close() {
        fence.close();
        clickHouse.close();
        unfenced.close();
    }
}
