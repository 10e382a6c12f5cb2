package io.lockstep.daemon.rig;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Rig;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** An application that inserts, updates and deletes rows of {@code orders} until it is closed. */
public final class Orders implements AutoCloseable {
    /** The table, with three rows. */
    public static final String CREATE = """
        CREATE TABLE orders (id int PRIMARY KEY, n int NOT NULL);
        INSERT INTO orders VALUES (1, 10), (2, 20), (3, 30);
        """;

    private final CompletableFuture<Void> writing;
    private volatile boolean closed;

    public Orders(Rig rig) {
        writing = CompletableFuture.runAsync(() -> Unchecked.run(() -> write(rig)), task -> new Thread(task).start());
    }

    private void write(Rig rig) throws Exception {
        try (Connection connection = rig.source().connect();
                Statement statement = connection.createStatement()) {
            for (int id = 1000; !closed; id++) {
                statement.execute("INSERT INTO orders (id, n) VALUES (" + id + ", 0)");
                statement.execute("UPDATE orders SET n = n + 1 WHERE id IN (1, " + (id - 3) + ")");
                if (id % 3 == 0) {
                    statement.execute("DELETE FROM orders WHERE id = " + (id - 5));
                }
                Await.pause(Duration.ofMillis(10));
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        writing.join();
    }
}
