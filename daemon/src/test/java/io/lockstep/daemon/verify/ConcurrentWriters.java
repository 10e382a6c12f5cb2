package io.lockstep.daemon.verify;

import io.lockstep.model.concurrent.Threads;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Rig;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;

/** Connections that write to the source as fast as they can, until they are closed. */
final class ConcurrentWriters implements AutoCloseable {
    private final Rig rig;
    private final List<FutureTask<Void>> running = new ArrayList<>();
    private final AtomicLong statements = new AtomicLong();
    private volatile boolean closed;

    ConcurrentWriters(Rig rig) {
        this.rig = rig;
    }

    /** @param sql the statement for each turn, from 0 on */
    void add(IntFunction<String> sql) {
        FutureTask<Void> task = new FutureTask<>(
                () -> Unchecked.run(() -> {
                    try (Connection connection = rig.source().connect();
                            Statement statement = connection.createStatement()) {
                        for (int turn = 0; !closed; turn++) {
                            statement.execute(sql.apply(turn));
                            statements.incrementAndGet();
                        }
                    }
                }),
                null);
        running.add(task);
        Threads.named("writer").newThread(task).start();
    }

    long statements() {
        return statements.get();
    }

    @Override
    public void close() {
        closed = true;
        running.forEach(Threads::await);
    }
}
