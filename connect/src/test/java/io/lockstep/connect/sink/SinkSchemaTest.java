package io.lockstep.connect.sink;

import static io.lockstep.connect.sink.DrivenTask.CLICKHOUSE;
import static io.lockstep.connect.sink.DrivenTask.columns;
import static io.lockstep.connect.sink.DrivenTask.rows;
import static io.lockstep.connect.sink.DrivenTask.tables;
import static java.util.Objects.requireNonNull;
import static org.apache.kafka.connect.data.Schema.INT16_SCHEMA;
import static org.apache.kafka.connect.data.Schema.INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.INT64_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.apache.kafka.connect.data.Schema.STRING_SCHEMA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tables follow the records and the schema-change topic, whichever of them is read first. */
class SinkSchemaTest {
    private final RecordLog log = new RecordLog("mysql");

    enum Reading {
        DDL_FIRST,
        ROWS_FIRST,
        IN_STEP
    }

    @Test
    void tasksThatMeetSchemasInAnyOrderOnlyWidenTheTable() {
        Schema seven = SchemaBuilder.int32().defaultValue(7).build();
        List<RecordLog.Table> schemas = List.of(
                log.table("t", "id", INT32_SCHEMA, "n", INT16_SCHEMA, "price", decimal(5, 2), "code", INT32_SCHEMA),
                log.table(
                        "t",
                        "id",
                        INT32_SCHEMA,
                        "n",
                        INT32_SCHEMA,
                        "price",
                        decimal(6, 4),
                        "code",
                        INT32_SCHEMA,
                        "added",
                        seven),
                log.table(
                        "t",
                        "id",
                        INT64_SCHEMA,
                        "n",
                        Schema.OPTIONAL_INT64_SCHEMA,
                        "price",
                        decimal(5, 2),
                        "code",
                        STRING_SCHEMA,
                        "added",
                        seven));
        for (int i = 0; i < 50; i++) {
            schemas.get(0).insert(0, i, (short) 1, new BigDecimal("999.99"), 5);
            schemas.get(1).insert(1, 100 + i, 1 << 30, new BigDecimal("0.0001"), 5, 8);
            schemas.get(2).insert(2, (1L << 40) + i, 1L << 50, new BigDecimal("1.50"), "x", 9);
        }
        ExecutorService workers = Executors.newFixedThreadPool(3);
        IntStream.range(0, 3)
                .mapToObj(number -> CompletableFuture.runAsync(
                        () -> {
                            try (DrivenTask task = new DrivenTask(log)) {
                                for (int i = 0; i < 5; i++) {
                                    task.poll(5, List.of(schemas.get(0).partition(number)));
                                    task.commit();
                                }
                                task.consume(schemas.get(0).partition(number));
                            }
                        },
                        workers))
                .toList()
                .forEach(CompletableFuture::join);
        workers.shutdown();
        assertThat(columns(log, "t"))
                .isEqualTo("id Int64, n Nullable(Int64), price Decimal(7, 4), code String, added Int32");
        assertThat(rows(log, "t", "n, price, code, added, count() OVER (PARTITION BY n)")
                        .split(" "))
                .containsOnly("1:999.99:5:7:50", "1073741824:0.0001:5:8:50", "1125899906842624:1.5:x:9:50");
    }

    @Test
    void aLongerKeyAndAValueThatDoesNotFitRebuildTheTable() {
        RecordLog.Table t = log.table(
                "t",
                "id",
                INT32_SCHEMA,
                "part",
                INT32_SCHEMA,
                "day",
                SchemaBuilder.int32().name("io.debezium.time.Date").build());
        t.insert(0, 1, 0, 0);
        t.updateFrom(0, List.of(1, 0, 0), 1, 1, 0);
        t.keyedByFirst(2).insert(0, 1, 2, (int) LocalDate.of(1000, 1, 1).toEpochDay());
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, part, toString(day)"))
                .isEqualTo("1:1:1970-01-01 00:00:00 1:2:1000-01-01 00:00:00");
    }

    @Test
    void anInfiniteDateStaysSoWhenItsColumnIsWidened() {
        RecordLog postgres = new RecordLog("postgresql");
        Schema date =
                SchemaBuilder.int32().name("io.debezium.time.Date").optional().build();
        RecordLog.Table t = postgres.table("t", "id", INT32_SCHEMA, "wide", date, "text", date);
        t.insert(0, 1, Integer.MAX_VALUE, Integer.MAX_VALUE);
        t.insert(0, 2, 0, null);
        t.insert(0, 3, (int) LocalDate.of(9000, 1, 1).toEpochDay(), (int)
                LocalDate.of(-43, 3, 15).toEpochDay());
        t.insert(0, 4, Integer.MAX_VALUE, Integer.MAX_VALUE);
        try (DrivenTask task = new DrivenTask(postgres)) {
            task.consumeAll();
        }
        assertThat(rows(postgres, "t", "id, wide, text"))
                .isEqualTo(
                        "1:9999-12-31 23:59:59:infinity 2:1970-01-01 00:00:00:null 3:9000-01-01 00:00:00:0044-03-15 BC"
                                + " 4:9999-12-31 23:59:59:infinity");
    }

    /** It then looks like a BIGINT UNSIGNED. */
    @Test
    void aDecimalThatHasLostItsPrecisionKeepsItsValues() {
        RecordLog.Table t = log.table("t", "id", INT32_SCHEMA, "n", Decimal.schema(0));
        t.insert(0, 1, new BigDecimal("18446744073709551615"));
        t.insert(0, 2, new BigDecimal("-5"));
        t.insert(0, 3, new BigDecimal("18446744073709551616"));
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, n")).isEqualTo("1:18446744073709551615 2:-5 3:18446744073709551616");
    }

    @ParameterizedTest
    @EnumSource
    void tablesAreRenamedAndDropped(Reading reading) {
        read(
                reading,
                () -> {
                    log.snapshot = "true";
                    Stream.of("a", "x", "y", "gone", "reborn", "online", "_online_gho")
                            .forEach(name -> log.plain(name).insert(0, name.length(), name));
                    log.ddl("DROP TABLE IF EXISTS a");
                    log.snapshot = "false";
                    log.plain("a").insert(0, 5, "a");
                },
                () -> {
                    log.ddl("RENAME TABLE a TO b");
                    log.ddl("RENAME TABLE x TO tmp, y TO x, tmp TO y");
                    log.ddl("DROP TABLE `gone`, reborn /* generated by server */");
                    log.ddl("RENAME TABLE online TO _online_del, _online_gho TO online");
                },
                () -> {
                    log.plain("b").update(0, 5, "b");
                    log.plain("x").insert(0, 2, "new x");
                    log.plain("reborn").insert(0, 2, "new");
                    log.plain("online").insert(0, 7, "new");
                });
        assertThat(tables(log)).isEqualTo("b online reborn x y");
        assertThat(Stream.of("b", "online", "reborn", "x", "y").map(table -> rows(log, table, "id, v")))
                .containsExactly("1:a 5:b", "6:online 7:new", "2:new", "1:y 2:new x", "1:x");
    }

    @ParameterizedTest
    @EnumSource
    void columnsAreRenamedAndDropped(Reading reading) {
        Schema text = OPTIONAL_STRING_SCHEMA;
        read(
                reading,
                () -> {
                    log.table("t", "id", INT32_SCHEMA, "old", text, "gone", text, "p", text, "q", text, "again", text)
                            .insert(0, 1, "o", "g", "p", "q", "stale");
                    log.plain("k").insert(0, 1, "a");
                },
                () -> {
                    log.ddl(
                            "ALTER TABLE t CHANGE OLD fresh text, DROP COLUMN gone, RENAME COLUMN p TO q, RENAME COLUMN q TO p");
                    log.ddl("ALTER TABLE t DROP again, ADD again text");
                    log.ddl("ALTER TABLE k RENAME COLUMN id TO code");
                },
                () -> {
                    log.table("t", "id", INT32_SCHEMA, "fresh", text, "q", text, "p", text, "again", text)
                            .insert(0, 2, "f", "q2", "p2", "new");
                    log.table("k", "code", INT32_SCHEMA, "v", text).insert(0, 2, "b");
                });
        assertThat(columns(log, "t").replace(" Nullable(String)", "").split(", "))
                .containsExactlyInAnyOrder("id Int32", "fresh", "p", "q", "again");
        assertThat(rows(log, "t", "id, fresh, q, p, again")).isEqualTo("1:o:p:q:null 2:f:q2:p2:new");
        assertThat(rows(log, "k", "code, v")).isEqualTo("1:a 2:b");
    }

    @Test
    void aTruncationThatIsReadOutOfTurnMeetsTheRightRows() {
        log.plain("a").insert(0, 1, "before");
        log.plain("a").insert(1, 2, "before");
        log.plain("a").truncate();
        log.plain("a").insert(1, 3, "kept");
        log.plain("c").insert(0, 1, "before");
        log.ddl("RENAME TABLE a TO b, c TO d");
        log.plain("d").truncate();
        log.plain("d").insert(0, 2, "kept");
        try (DrivenTask task = new DrivenTask(log)) {
            task.consume(
                    log.plain("a").partition(1),
                    log.plain("c").partition(0),
                    log.plain("d").partition(0));
            task.consume(log.schemaTopic());
            task.consumeAll();
            assertThat(rows(log, "b", "id") + " " + rows(log, "d", "id")).isEqualTo("3 2");
            log.ddl("DROP DATABASE " + log.database);
            task.consumeAll();
        }
        assertThat(tables(log)).isEmpty();
    }

    @Test
    void whatCannotBeFollowedFailsTheTaskOnce() {
        RecordLog.Table t = log.plain("t");
        t.insert(0, 1, "old table");
        log.ddl("ALTER TABLE t DROP PARTITION p0");
        log.ddl("RENAME TABLE t TO archive");
        t.insert(0, 1, "new table");
        try (DrivenTask task = new DrivenTask(log)) {
            task.consume(t.partition(0));
        }
        CLICKHOUSE.sql("OPTIMIZE TABLE " + log.database + ".t FINAL");
        for (String loss : List.of("offset 0. DDL has added or removed rows", ".archive may lack rows")) {
            try (DrivenTask task = new DrivenTask(log)) {
                assertThatThrownBy(() -> task.consume(log.schemaTopic())).hasMessageContaining(loss);
            }
        }
        try (DrivenTask task = new DrivenTask(log)) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "v")).isEqualTo("new table");
    }

    @Test
    void ddlThatDebeziumSendsOnlyAfterLaterRowsNeverLosesThemInSilence() {
        RecordLog.Table t = log.plain("t");
        log.ddl("DROP TABLE t");
        SinkRecord lost =
                requireNonNull(log.partitions.remove(log.schemaTopic())).get(0);
        List<SinkRecord> later = List.of(t.insert(0, 1, "a"), t.insert(0, 2, "b"));
        log.sendAgain(lost);
        later.forEach(log::sendAgain);
        try (DrivenTask task = new DrivenTask(log)) {
            task.poll(2, List.of(t.partition(0)));
            task.consume(log.schemaTopic());
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id")).isEqualTo("1 2");
        try (DrivenTask task = new DrivenTask(
                log,
                "clickhouse.state.database",
                log.database + "_other",
                "clickhouse.topic2table.map",
                t.partition(0).topic() + ":u")) {
            task.consume(t.partition(0));
            assertThatThrownBy(task::consumeAll).hasMessageContaining("only after rows that followed it");
        }
    }

    /** The rows before some DDL, the DDL, and the rows after it. All is then read a second time. */
    private void read(Reading reading, Runnable... stages) {
        try (DrivenTask rows = new DrivenTask(log);
                DrivenTask ddl = new DrivenTask(log)) {
            Supplier<TopicPartition[]> rowTopics = () -> log.partitions.keySet().stream()
                    .filter(topic -> !topic.equals(log.schemaTopic()))
                    .toArray(TopicPartition[]::new);
            for (Runnable stage : stages) {
                stage.run();
                if (reading == Reading.IN_STEP) {
                    ddl.consume(log.schemaTopic());
                    rows.consume(rowTopics.get());
                }
            }
            if (reading == Reading.ROWS_FIRST) {
                for (int i = 0; i < 2; i++) {
                    rows.poll(rowTopics.get());
                    rows.commit();
                }
            }
            ddl.consume(log.schemaTopic());
            rows.consume(rowTopics.get());
        }
        try (DrivenTask replay = new DrivenTask(log, "name", "replay")) {
            replay.consumeAll();
        }
    }

    private static Schema decimal(int precision, int scale) {
        return Decimal.builder(scale)
                .parameter("connect.decimal.precision", Integer.toString(precision))
                .build();
    }
}
