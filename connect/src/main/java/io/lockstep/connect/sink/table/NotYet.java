package io.lockstep.connect.sink.table;

/** A record builds on another that has not been written. The message says what is wrong if that never comes. */
public final class NotYet extends RuntimeException {
    public NotYet(String message) {
        super(message, null, false, false);
    }
}
