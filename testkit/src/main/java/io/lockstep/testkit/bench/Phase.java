package io.lockstep.testkit.bench;

import java.util.Locale;

/** What can be measured, in the order in which it is, with the size that counts as full. */
enum Phase {
    COPY(3_000_000),
    RESTART(3_000_000),
    BULK_BACKLOG(3_000_000),
    SINGLE_ROW_BACKLOG(3_000_000),
    COMMIT_TO_VISIBLE(3_000_000),
    VERIFY(3_000_000),
    TEN_TIMES(3_000_000),
    HUGE_TRANSACTION(5_000_000),
    LARGE_ROWS(100),
    WIDE_TABLE(200_000),
    SHAPED(3_000_000),
    ODD_KEYS(1_000_000),
    CASCADE(1_000_000),
    MANY_TABLES(5_000),
    SYSBENCH(600),
    CONSISTENT(120),
    DEBEZIUM(3_000_000),
    SINK(1_000_000),
    TELEMETRY(3_000_000),
    DISTANT(3_000_000);

    final int fullSize;

    Phase(int fullSize) {
        this.fullSize = fullSize;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
