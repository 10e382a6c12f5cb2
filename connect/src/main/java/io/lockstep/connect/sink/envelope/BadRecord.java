package io.lockstep.connect.sink.envelope;

/** A record that cannot be written, however often it is tried. The message names the cause and the fix. */
public final class BadRecord extends RuntimeException {
    public BadRecord(String message) {
        super(message);
    }

    public BadRecord(String message, Throwable cause) {
        super(message, cause);
    }
}
