package io.lockstep.connect.sink;

import static io.lockstep.connect.sink.DrivenTask.rows;
import static io.lockstep.connect.sink.RecordLog.PLACEHOLDER;
import static org.apache.kafka.connect.data.Schema.INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Debezium sends again after a crash does no harm, and no new change is taken for such a repeat. */
class SinkRepeatTest {
    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb", "postgresql"})
    void repeatsThatAreReadBeforeATruncationDoNotOutliveIt(String connector) {
        RecordLog log = new RecordLog(connector);
        RecordLog.Table t = log.plain("t");
        // A long statement, or a commit that waited, has an earlier time than the one before it.
        log.committed += 5000;
        t.insert(1, 1, "before");
        log.committed -= 5000;
        t.insert(1, 2, "before");
        log.inTransaction = true;
        t.insert(1, 3, "before");
        log.inTransaction = false;
        log.committed += 5000;
        t.insert(2, 4, "before");
        t.truncate();
        t.insert(2, 5, "kept");
        List<SinkRecord> sent = log.changes();
        log.snapshot = "incremental";
        t.insert(2, 5, "kept");
        sent.forEach(log::sendAgain);
        try (DrivenTask task = new DrivenTask(log)) {
            task.consume(t.partition(1), t.partition(2));
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id")).isEqualTo("5");
    }

    @Test
    void aRepeatThatIsReadBeforeItsColumnIsRenamedKeepsItsValue() {
        RecordLog log = new RecordLog("mysql");
        log.plain("t").insert(0, 1, "a");
        log.ddl("ALTER TABLE t RENAME COLUMN v TO w");
        RecordLog.Table renamed = log.table("t", "id", INT32_SCHEMA, "w", OPTIONAL_STRING_SCHEMA);
        renamed.insert(1, 2, "b");
        log.changes().forEach(log::sendAgain);
        try (DrivenTask task = new DrivenTask(log)) {
            task.consume(renamed.partition(0), renamed.partition(1));
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, w")).isEqualTo("1:a 2:b");
    }

    @Test
    void aKeyChangeThatIsWrittenAgainKeepsTheValuesOfItsOwnRow() {
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "moved");
        t.changeKey(0, 1, 1, 2, PLACEHOLDER);
        t.insert(0, 1, "other");
        List<SinkRecord> sent = log.changes().subList(1, 4);
        // After a snapshot's row, a partition no longer knows its place in the log.
        log.snapshot = "true";
        t.insert(0, 1, "other");
        t.insert(1, 2, "moved");
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
            sent.forEach(log::sendAgain);
            task.consume(t.partition(0));
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, v")).isEqualTo("1:other 2:moved");
    }

    @Test
    void theRestOfATransactionMayComeFromAnotherServer() {
        RecordLog log = new RecordLog("mariadb");
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "first");
        log.inTransaction = true;
        log.file = "binlog.000002";
        log.clock += 5_000_000_000L;
        t.update(0, 1, "rest");
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "v")).isEqualTo("rest");
    }

    /** A position has 32 bits, and within a compressed transaction some versions of Debezium give a negative one. */
    @ParameterizedTest
    @ValueSource(longs = {4_000_000_000L, -300})
    void aBinlogPositionThatOverflowsLosesNoRow(long overflowing) {
        RecordLog log = new RecordLog("mysql");
        RecordLog.Table t = log.plain("t");
        t.truncate();
        // All of it begins within one second.
        log.inTransaction = true;
        t.insert(0, 1, "a");
        log.position = overflowing;
        t.insert(0, 2, "b");
        log.position = 4;
        t.insert(0, 3, "c");
        t.insert(0, 4, "d");
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id")).isEqualTo("1 2 3 4");
    }
}
