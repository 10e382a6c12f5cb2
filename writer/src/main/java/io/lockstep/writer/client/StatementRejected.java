package io.lockstep.writer.client;

/** ClickHouse refused a statement, and would refuse it again as long as the table stays as it is. */
public final class StatementRejected extends RuntimeException {
    StatementRejected(String message, Throwable cause) {
        super(message, cause);
    }
}
