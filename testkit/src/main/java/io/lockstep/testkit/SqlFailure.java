package io.lockstep.testkit;

/** A server refused a statement, or could not be reached. The message is the server's own. */
public final class SqlFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public SqlFailure(String message) {
        super(message);
    }
}
