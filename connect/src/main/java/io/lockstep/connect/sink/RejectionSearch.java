package io.lockstep.connect.sink;

import io.lockstep.connect.sink.envelope.BadRecord;
import io.lockstep.writer.client.StatementRejected;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Finds the record for which ClickHouse rejects an insert, by halving the records that go out together. A rejection may
 * also come from another task's ALTER, so a record is to blame only if it has been rejected alone twice.
 */
final class RejectionSearch {
    private static final int LONGEST_STRIDE = 1 << 19;
    private static final int SUCCESSES_TO_DOUBLE = 4;

    /** Enough to halve the longest stride down to one record several times over. */
    private static final int MOST_REJECTIONS = 100;

    private int stride = Integer.MAX_VALUE;
    private long unsettled;
    private int successes;
    private int rejections;
    private String last = "";
    private String suspect = "";
    private @Nullable StatementRejected verdict;

    /** Counts a record. Throws if it is the one. */
    void take(SinkRecord record) {
        unsettled++;
        last = stride == 1 ? SinkRun.describe(record) : "";
        StatementRejected rejected = verdict;
        if (rejected != null && suspect.equals(SinkRun.describe(record))) {
            verdict = null;
            suspect = "";
            stride = Integer.MAX_VALUE;
            rejections = 0;
            throw new BadRecord(
                    rejected.getMessage() + " Remove the constraint or view that refuses the row.", rejected);
        }
    }

    /** Whether all records so far must be acknowledged before the next. */
    boolean isDue() {
        return stride <= LONGEST_STRIDE && unsettled >= stride;
    }

    void settled() {
        if (unsettled > 0) {
            rejections = 0;
            stride = stride <= LONGEST_STRIDE && ++successes % SUCCESSES_TO_DOUBLE == 0 ? 2 * stride : stride;
        }
        unsettled = 0;
    }

    /** False if no record can be to blame. */
    boolean rejected(StatementRejected rejected) {
        if (unsettled == 1 && !last.isEmpty()) {
            verdict = suspect.equals(last) ? rejected : null;
            suspect = last;
        }
        stride = (int) Math.max(1, Math.min(unsettled / 2, LONGEST_STRIDE));
        successes = 0;
        return ++rejections < MOST_REJECTIONS;
    }

    /** The records that were not acknowledged are going to be read again. */
    void restart() {
        unsettled = 0;
    }
}
