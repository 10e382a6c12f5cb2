package io.lockstep.engine.backfill;

import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.TableReader;
import java.util.concurrent.Semaphore;

/** Limits how many reads run at once by the size of their rows: each holds a row in the heap about three times over. */
public final class ReadConcurrency {
    private static final int ROW_MEBIBYTES = 32;

    private final Semaphore free = new Semaphore(ROW_MEBIBYTES, true);

    /** Waits until there is room for a row of a table of this size. */
    public void admit(TableReader.Size size, Runnable read) {
        int wanted = (int) Math.min(ROW_MEBIBYTES, size.rowBytes() >> 20);
        if (wanted == 0) {
            read.run();
            return;
        }
        try {
            free.acquire(wanted);
        } catch (InterruptedException interrupted) {
            throw Threads.cancelled();
        }
        try {
            read.run();
        } finally {
            free.release(wanted);
        }
    }
}
