package io.lockstep.connect.sink;

import static io.lockstep.connect.sink.DrivenTask.CLICKHOUSE;
import static io.lockstep.connect.sink.DrivenTask.rows;
import static io.lockstep.connect.sink.RecordLog.PLACEHOLDER;
import static org.apache.kafka.connect.data.Schema.INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.ClickHouseProxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No order of reading lets an older change win. */
class SinkOrderTest {
    @Test
    void aReplayAStalledTaskAndAnAddedPartitionChangeNothing() {
        RecordLog log = new RecordLog("mysql");
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "old");
        t.insert(0, 2, "old");
        t.insert(0, 3, "old");
        try (DrivenTask stalled = new DrivenTask(log);
                DrivenTask successor = new DrivenTask(log);
                DrivenTask replay = new DrivenTask(log, "name", "another")) {
            stalled.poll(1, List.of(t.partition(0)));
            stalled.poll(t.partition(0));
            t.update(1, 1, "new");
            t.delete(1, 2);
            t.update(0, 3, "new");
            successor.consume(t.partition(1));
            successor.consume(t.partition(0));
            stalled.commit();
            assertThat(rows(log, "t", "id, v")).isEqualTo("1:new 3:new");
            replay.poll(3, List.of(t.partition(0)));
            replay.commit();
            assertThat(rows(log, "t", "id, v")).isEqualTo("1:new 3:new");
        }
    }

    @Test
    void aFailoverAndAClockThatStepsBackKeepTheOrderAcrossARebalance() {
        RecordLog log = new RecordLog("mysql");
        RecordLog.Table t = log.plain("t");
        log.snapshot = "true";
        t.insert(0, 1, "snapshot");
        t.insert(0, 2, "snapshot");
        log.snapshot = "false";
        log.committed -= 60_000_000;
        t.update(0, 1, "began before the snapshot");
        log.file = "binlog.000001";
        log.position = 4;
        t.update(1, 2, "promoted");
        try (DrivenTask first = new DrivenTask(log)) {
            first.consumeAll();
            assertThat(rows(log, "t", "id, v")).isEqualTo("1:began before the snapshot 2:promoted");
            log.clock -= 3_600_000_000_000L;
            t.update(0, 1, "an hour back");
            try (DrivenTask second = new DrivenTask(log).after(first)) {
                second.consumeAll();
            }
        }
        assertThat(rows(log, "t", "id, v")).isEqualTo("1:an hour back 2:promoted");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "mariadb", "postgresql", "sqlserver"})
    void whatDebeziumSendsAgainNeverShows(String connector) {
        RecordLog log = new RecordLog(connector);
        RecordLog.Table t = log.plain("t");
        SinkRecord old = t.insert(0, 1, "old");
        SinkRecord gone = t.insert(0, 2, "gone");
        t.delete(0, 2);
        t.update(0, 1, "new");
        try (DrivenTask first = new DrivenTask(log)) {
            first.consumeAll();
            log.sendAgain(old);
            log.sendAgain(gone);
            log.append(t.partition(0), (Struct) old.key(), old.value());
            try (DrivenTask second = new DrivenTask(log).after(first)) {
                second.consumeAll();
                assertThat(rows(log, "t", "id, v")).isEqualTo("1:new");
                // A restored source gives out the same positions again, at a later time.
                log.position = 1000;
                t.insert(0, 2, "restored");
                second.consumeAll();
            }
        }
        assertThat(rows(log, "t", "id, v")).isEqualTo("1:new 2:restored");
    }

    @Test
    void aTruncationTakesOnlyWhatCameBeforeItInEveryPartition() {
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.plain("t");
        t.insert(1, 1, "ahead");
        t.insert(2, 2, "behind");
        t.insert(3, 3, "stalled");
        t.insert(3, 4, "stalled");
        log.inTransaction = true;
        SinkRecord before = t.insert(0, 5, "same transaction");
        SinkRecord truncation = t.truncate();
        t.insert(1, 6, "kept");
        t.insert(2, 7, "kept");
        try (DrivenTask stalled = new DrivenTask(log);
                DrivenTask task = new DrivenTask(log)) {
            stalled.poll(1, List.of(t.partition(3)));
            stalled.poll(t.partition(3));
            task.consume(t.partition(1));
            task.consume(t.partition(0));
            stalled.commit();
            assertThat(rows(log, "t", "id")).isEqualTo("6");
            stalled.consume(t.partition(3), t.partition(2));
            log.sendAgain(before);
            log.sendAgain(truncation);
            task.consume(t.partition(0));
        }
        assertThat(rows(log, "t", "id")).isEqualTo("6 7");
    }

    @Test
    void anInsertThatWaitsInAProxyDoesNotOutliveATruncation() {
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.plain("t");
        t.insert(1, 1, "first");
        try (ClickHouseProxy proxy = new ClickHouseProxy(CLICKHOUSE);
                DrivenTask slow = new DrivenTask(log, "clickhouse.server.port", Integer.toString(proxy.port()));
                DrivenTask task = new DrivenTask(log)) {
            slow.consumeAll();
            t.insert(1, 2, "late");
            CompletableFuture<Void> arrived = new CompletableFuture<>();
            CompletableFuture<Void> released = new CompletableFuture<>();
            proxy.handleWith(call -> {
                if (call.statement().contains(".`t`") && call.inserts() && arrived.complete(null)) {
                    released.join();
                }
                call.forward("");
            });
            CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> slow.consume(t.partition(1)));
            arrived.join();
            t.truncate();
            task.consume(t.partition(0));
            released.complete(null);
            sending.join();
            t.insert(1, 3, "kept");
            slow.consume(t.partition(1));
        }
        assertThat(rows(log, "t", "id")).isEqualTo("3");
    }

    @Test
    void noOffsetIsCommittedBeforeClickHouseHasItsRows() {
        RecordLog log = new RecordLog("mysql");
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "a");
        try (ClickHouseProxy wire = new ClickHouseProxy(CLICKHOUSE);
                DrivenTask task = new DrivenTask(log, "clickhouse.server.port", Integer.toString(wire.port()))) {
            task.consumeAll();
            wire.handleWith(call -> {
                if (!(call.inserts() && call.statement().contains(".`t`"))) {
                    call.forward("");
                }
            });
            t.insert(0, 2, "b");
            for (int i = 0; i < 3; i++) {
                task.poll(t.partition(0));
                task.commit();
            }
            assertThat(task.committed).containsEntry(t.partition(0), 1L);
            wire.handleWith(ClickHouseProxy.Handler.PASS);
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id")).isEqualTo("1 2");
    }

    @Test
    void aTombstoneDeletesItsRowWhereCompactionHasTakenTheDelete() {
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "a");
        t.insert(0, 2, "b");
        t.tombstone(0, 1);
        t.tombstone(0, 2);
        t.insert(0, 2, "again");
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, v")).isEqualTo("2:again");
    }

    @Test
    void aTombstoneBehindAnotherKeysDeleteCounts() {
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "a");
        t.insert(0, 2, "b");
        t.delete(0, 1);
        t.delete(0, 2);
        try (DrivenTask task = new DrivenTask(log)) {
            task.poll(3, List.of(t.partition(0)));
            // Compaction takes the first tombstone and the second delete.
            task.offset(t.partition(0), 5);
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id")).isEmpty();
    }

    @Test
    void anUpdateOfADeletedKeyWaitsForTheInsertInAnotherPartition() {
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.table("t", "id", INT32_SCHEMA, "n", INT32_SCHEMA, "big", OPTIONAL_STRING_SCHEMA);
        t.delete(0, 1);
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
            t.insert(0, 1, 0, "back");
            t.update(1, 1, 1, PLACEHOLDER);
            task.poll(t.partition(1));
            task.commit();
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, n, big")).isEqualTo("1:1:back");
    }

    /** Under binlog_row_image=NOBLOB, an old row lacks every BLOB and TEXT, and a new one those that were not set. */
    @Test
    void mySqlsPlaceholderIsNeverStored() {
        RecordLog log = new RecordLog("mysql");
        RecordLog.Table t = log.table("t", "id", INT32_SCHEMA, "n", INT32_SCHEMA, "big", OPTIONAL_STRING_SCHEMA);
        IntStream.rangeClosed(1, 4).forEach(id -> t.insert(0, id, 0, "big" + id));
        t.updateFrom(0, List.of(1, 0, PLACEHOLDER), 1, 1, PLACEHOLDER);
        t.changeKey(0, 2, 1, 20, 0, PLACEHOLDER);
        t.delete(0, 3, 0, PLACEHOLDER);
        t.insert(0, 5, 0, PLACEHOLDER);
        // With a whole old row, the text is a value like any other.
        t.updateFrom(0, List.of(4, 0, "big4"), 4, 0, PLACEHOLDER);
        try (DrivenTask task = new DrivenTask(log)) {
            task.consume(t.partition(0));
            log.ddl("ALTER TABLE t RENAME COLUMN big TO large");
            task.consume(log.schemaTopic());
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, n, large")).isEqualTo("1:1:big1 4:0:" + PLACEHOLDER + " 5:0:null 20:0:big2");
    }

    @Test
    void anIncrementalSnapshotRepairsARowThatHasMovedInACustomKey() {
        RecordLog log = new RecordLog("mysql");
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "wrong");
        log.snapshot = "incremental";
        t.insert(0, 1, "right");
        try (DrivenTask task = new DrivenTask(log, "databases.*.tables.t.primary_key", "v")) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, v")).isEqualTo("1:right");
    }

    @Test
    void anUnchangedValueComesFromTheOldRowWhereverThatIs() {
        RecordLog log = new RecordLog("postgresql");
        RecordLog.Table t = log.table("t", "id", INT32_SCHEMA, "n", INT32_SCHEMA, "big", OPTIONAL_STRING_SCHEMA);
        t.insert(0, 1, 0, "one");
        t.insert(0, 2, 0, "two");
        t.insert(0, 3, 0, "three");
        t.update(0, 1, 1, PLACEHOLDER);
        t.update(0, 1, 2, "changed");
        t.update(0, 1, 3, PLACEHOLDER);
        t.changeKey(0, 2, 1, 20, 1, PLACEHOLDER);
        t.insert(0, 2, 0, "reused");
        t.changeKey(1, 20, 0, 200, 2, PLACEHOLDER);
        t.update(2, 3, 1, PLACEHOLDER);
        for (String name : List.of("first", "replay")) {
            try (DrivenTask task = new DrivenTask(log, "name", name)) {
                task.poll(t.partition(2), t.partition(1));
                task.commit();
                task.consumeAll();
            }
            assertThat(rows(log, "t", "id, n, big")).isEqualTo("1:3:changed 2:0:reused 3:1:three 200:2:two");
            assertThat(CLICKHOUSE.sql("SELECT countIf(big LIKE '%debezium%') FROM " + log.database + ".t"))
                    .isEqualTo("0");
            CLICKHOUSE.sql("OPTIMIZE TABLE " + log.database + ".t FINAL");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "postgresql"})
    void aRowThatMovesInACustomKeyLeavesNoTwin(String connector) {
        RecordLog log = new RecordLog(connector);
        RecordLog.Table t = log.table("t", "id", INT32_SCHEMA, "day", INT32_SCHEMA, "v", STRING_SCHEMA);
        t.insert(0, 1, 1, "a");
        t.insert(0, 2, 1, "a");
        t.updateFrom(0, List.of(1, 1, "a"), 1, 2, "a");
        t.updateFrom(0, List.of(1, 2, "a"), 1, 2, "b");
        t.delete(0, connector.equals("mysql") ? new Object[] {2, 1, "a"} : new Object[] {2});
        for (String name : List.of("first", "replay")) {
            try (DrivenTask task = new DrivenTask(
                    log,
                    "name",
                    name,
                    "databases.*.tables.t.partition_by",
                    "day",
                    "databases.*.tables.t.primary_key",
                    "v")) {
                task.consumeAll();
            }
            assertThat(rows(log, "t", "id, day, v")).isEqualTo("1:2:b");
        }
    }
}
