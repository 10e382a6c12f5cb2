package io.lockstep.testkit;

/** A server refused a statement, or could not be reached. The message is the server's own. */
public final class SqlFailure extends RuntimeException {
    public SqlFailure(String message) {
        super(message);
    }
}
