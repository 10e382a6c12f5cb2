package io.lockstep.source.postgres;

import io.lockstep.model.Problem;

/** A short wait for the server. An interrupt ends the work that waits. */
final class Pause {
    private Pause() {}

    static void millis(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new Problem.Outage("Waiting for PostgreSQL was interrupted.", interrupted);
        }
    }
}
