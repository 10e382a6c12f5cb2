package io.lockstep.connect.sink.state;

/** Another task has changed a table that this one writes to, so all that is not acknowledged is to be read again. */
public final class StaleRun extends RuntimeException {
    StaleRun(TableEvent event) {
        super("Another task has changed " + event.action().table(), null, false, false);
    }
}
