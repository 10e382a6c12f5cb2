package io.lockstep.writer.client;

import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import java.util.HashSet;
import java.util.Set;

/** Lets one insert into a table run at a time, as a quorum with sequential consistency demands. */
final class InsertLocks {
    private final Set<TableId> busy = new HashSet<>();

    void take(TableId table, Runnable insert) {
        enter(table);
        try {
            insert.run();
        } finally {
            leave(table);
        }
    }

    private synchronized void enter(TableId table) {
        try {
            while (!busy.add(table)) {
                wait();
            }
        } catch (InterruptedException interrupted) {
            throw Threads.cancelled();
        }
    }

    private synchronized void leave(TableId table) {
        busy.remove(table);
        notifyAll();
    }
}
