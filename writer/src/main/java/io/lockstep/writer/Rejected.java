package io.lockstep.writer;

/** ClickHouse refused a statement, and would refuse it again as long as the table stays as it is. */
public final class Rejected extends RuntimeException {
    private static final long serialVersionUID = 1;

    Rejected(String message, Throwable cause) {
        super(message, cause);
    }
}
