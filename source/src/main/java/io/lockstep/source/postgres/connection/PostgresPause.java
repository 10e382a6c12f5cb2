package io.lockstep.source.postgres.connection;

import io.lockstep.model.Problem;

/** A short wait for the server. An interrupt ends the work that waits. */
public final class PostgresPause {
    private PostgresPause() {}

    public static void millis(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new Problem.Outage("Waiting for PostgreSQL was interrupted.", interrupted);
        }
    }
}
