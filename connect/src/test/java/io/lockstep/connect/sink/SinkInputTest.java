package io.lockstep.connect.sink;

import static io.lockstep.connect.sink.DrivenTask.CLICKHOUSE;
import static io.lockstep.connect.sink.DrivenTask.columns;
import static io.lockstep.connect.sink.DrivenTask.rows;
import static io.lockstep.connect.sink.RecordLog.PLACEHOLDER;
import static org.apache.kafka.connect.data.Schema.INT32_SCHEMA;
import static org.apache.kafka.connect.data.Schema.OPTIONAL_STRING_SCHEMA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/** Bad records and keys, names, and tables that exist. */
class SinkInputTest {
    private static final String DEAD_LETTERS = "errors.deadletterqueue.topic.name";
    private final RecordLog log = new RecordLog("postgresql");
    private final RecordLog.Table t = log.plain("t");

    @Test
    void aBadRecordFailsTheTaskByItsOffsetOrBecomesADeadLetter() {
        SinkRecord good = t.insert(3, 1, "a");
        log.append(t.partition(3), (Struct) good.key(), Map.of("op", "c"));
        log.append(t.partition(3), (Struct) good.key(), ((Struct) good.value()).get("after"));
        log.append(t.partition(3), null, good.value());
        t.update(3, 9, PLACEHOLDER);
        log.append(
                t.partition(3),
                null,
                new Struct(SchemaBuilder.struct()
                        .name("io.debezium.connector.common.Heartbeat")
                        .build()));
        t.insert(3, 2, "b");
        try (DrivenTask task = new DrivenTask(log)) {
            assertThatThrownBy(task::consumeAll)
                    .hasMessageContaining("topic " + good.topic() + ", partition 3, offset 1")
                    .hasMessageContaining("schemas.enable=true");
            task.commit();
            assertThat(task.committed.getOrDefault(t.partition(3), 0L)).isLessThanOrEqualTo(1);
        }
        try (DrivenTask task = new DrivenTask(log, DEAD_LETTERS, "dead", "wait.for.other.partitions.ms", "0")) {
            task.consumeAll();
            assertThat(task.deadLetters)
                    .satisfiesExactly(
                            letter -> assertThat(letter).contains("offset 1", "no schema"),
                            letter -> assertThat(letter).contains("offset 2", "ExtractNewRecordState"),
                            letter -> assertThat(letter).contains("offset 3", "message.key.columns"),
                            letter -> assertThat(letter).contains("offset 4", "does not have the old row"));
        }
        assertThat(rows(log, "t", "id, v")).isEqualTo("1:a 2:b");
    }

    @Test
    void theRowThatClickHouseRejectsIsFoundAmongItsChunk() {
        t.insert(0, 0, "a");
        try (DrivenTask task = new DrivenTask(log, DEAD_LETTERS, "dead")) {
            task.consumeAll();
            CLICKHOUSE.sql("ALTER TABLE " + log.database + ".t ADD CONSTRAINT lucky CHECK id != 13");
            IntStream.range(1, 40).forEach(id -> t.insert(0, id, "a"));
            task.consumeAll();
            assertThat(Set.copyOf(task.deadLetters)).singleElement().asString().contains("offset 13", "lucky");
        }
        assertThat(rows(log, "t", "count()")).isEqualTo("39");
    }

    @Test
    void validationNamesEveryBadKeyAndNoSecret() {
        Map<String, String> config = Map.of(
                "clickhouse.server.port", "http",
                "clickhouse.server.pasword", "hunter2",
                "clickhouse.topic2table.map", "no-table",
                "clickhouse.datetime.timezone", "Mars",
                "unavailable.value.placeholder", "hex:zz",
                "wait.for.other.partitions.ms", "soon",
                "column.mask.hash.v2.SHA-256.with.salt.hunter2", "app.t.c",
                "replication.history.enable", "true");
        List<ConfigValue> bad = new LockstepSinkConnector()
                .validate(config).configValues().stream()
                        .filter(value -> !value.errorMessages().isEmpty())
                        .toList();
        assertThat(bad)
                .extracting(ConfigValue::name)
                .containsAll(config.keySet())
                .contains("clickhouse.server.url")
                .hasSize(config.size() + 1);
        assertThat(bad).flatExtracting(ConfigValue::errorMessages).noneMatch(message -> message.contains("hunter2"));
        assertThatThrownBy(() -> new LockstepSinkConnector().start(config))
                .hasMessageContainingAll("clickhouse.server.port", "clickhouse.topic2table.map");
    }

    @Test
    void altinitysKeysAndTablesWork() {
        String target = log.database + "_ch";
        CLICKHOUSE.sql("CREATE DATABASE " + target);
        CLICKHOUSE.sql(
                "CREATE TABLE " + target
                        + ".orders (id Int32, v Nullable(String), _version UInt64, _sign Int8) ENGINE = ReplacingMergeTree(_version) ORDER BY id");
        CLICKHOUSE.sql("INSERT INTO " + target
                + ".orders VALUES (1, 'old', 2100000000000000000, 1), (2, 'old', 2100000000000000000, 1)");
        t.update(0, 1, "new");
        t.delete(0, 2);
        String[] settings = {
            "clickhouse.server.user",
            CLICKHOUSE.user(),
            "clickhouse.server.password",
            CLICKHOUSE.password(),
            "clickhouse.topic2table.map",
            t.partition(0).topic() + ":orders, " + log.plain("u").partition(0).topic() + ":orders",
            "clickhouse.database.override.map",
            log.database + ":" + target,
            "auto.create.tables",
            "true",
            "schema.evolution",
            "false",
            "buffer.count",
            "10000",
            "deduplication.policy",
            "off",
            "metrics.enable",
            "true",
            "metrics.port",
            "8084",
            "replacingmergetree.delete.column",
            "_sign",
            "clickhouse.server.database",
            "test",
            "clickhouse.table.name",
            "users",
            "fetch.min.bytes",
            "52428800",
            "store.raw.data",
            "false"
        };
        try (DrivenTask task = new DrivenTask(log, settings)) {
            task.consumeAll();
            assertThat(CLICKHOUSE.sql("SELECT id, v FROM " + target + ".orders FINAL WHERE _sign = 1"))
                    .isEqualTo("1\tnew");
            log.plain("u").insert(0, 1, "of another table");
            assertThatThrownBy(task::consumeAll).hasMessageContaining(".orders holds " + log.database + ".public.t");
        }
    }

    @Test
    void aTableThatExistsIsAdoptedAlsoByATruncationOrDdl() {
        RecordLog mysql = new RecordLog("mysql");
        CLICKHOUSE.sql("CREATE DATABASE " + mysql.database);
        for (String name : List.of("emptied", "moved", "altered", "unread")) {
            String table = mysql.database + "." + name;
            CLICKHOUSE.sql(
                    "CREATE TABLE " + table + " (id Int32, v Nullable(String), _version UInt64, is_deleted UInt8)"
                            + " ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id");
            CLICKHOUSE.sql("INSERT INTO " + table + " VALUES (1, 'old', 5, 0)");
        }
        mysql.plain("emptied").truncate();
        mysql.ddl("RENAME TABLE moved TO fresh");
        mysql.ddl("ALTER TABLE altered RENAME COLUMN v TO w");
        mysql.ddl("DROP TABLE unread");
        try (DrivenTask task = new DrivenTask(mysql, "topics.regex", "shop(\\..*\\.(emptied|moved|fresh|altered))?")) {
            task.consumeAll();
        }
        assertThat(DrivenTask.tables(mysql)).isEqualTo("altered emptied fresh unread");
        assertThat(rows(mysql, "emptied", "id")).isEmpty();
        assertThat(rows(mysql, "altered", "w")).isEqualTo("old");
    }

    @Test
    void deletesAndTruncationsCanBeIgnored() {
        t.insert(0, 1, "a");
        t.insert(0, 2, "b");
        t.delete(0, 1);
        t.truncate();
        t.changeKey(0, 2, 0, 3, "b");
        try (DrivenTask task = new DrivenTask(
                log, "ignore_delete", "true", "disable.drop.truncate", "true", "commit.time.column", "_at")) {
            task.consumeAll();
        }
        assertThat(rows(log, "t", "id, toYear(_at)")).isEqualTo("1:2020 3:2020");
    }

    /** No SQL Server is run: the records are as Debezium's documentation describes them. */
    @Test
    void sqlServersEnvelopeIsRead() {
        RecordLog server = new RecordLog("sqlserver");
        RecordLog.Table customers = server.table(
                "customers",
                "id",
                INT32_SCHEMA,
                "notes",
                OPTIONAL_STRING_SCHEMA,
                "money",
                Decimal.builder(4)
                        .parameter("connect.decimal.precision", "19")
                        .optional()
                        .build(),
                "seen",
                SchemaBuilder.int64()
                        .name("io.debezium.time.NanoTimestamp")
                        .optional()
                        .build(),
                "zoned",
                SchemaBuilder.string()
                        .name("io.debezium.time.ZonedTimestamp")
                        .optional()
                        .build(),
                "opens",
                SchemaBuilder.int64()
                        .name("io.debezium.time.NanoTime")
                        .optional()
                        .build());
        server.ddl("DROP TABLE customers");
        customers.insert(
                0,
                1,
                "long",
                new BigDecimal("1.2500"),
                1_529_507_596_945_104_000L,
                "2018-06-20T17:13:16.945104+02:00",
                3_600_000_000_100L);
        customers.insert(0, 2, "gone");
        customers.delete(0, 2, PLACEHOLDER);
        try (DrivenTask task = new DrivenTask(server)) {
            task.consumeAll();
            assertThat(columns(server, "customers"))
                    .contains("money Nullable(Decimal(19, 4)), seen Nullable(DateTime64(6, 'UTC'))");
            assertThat(rows(server, "customers", "*").replace("2018-06-20 ", ""))
                    .startsWith("1:long:1.25:15:13:16.945104:15:13:16.945104:01:00:00.0000001:");
            customers.updateFrom(0, List.of(1, PLACEHOLDER), 1, PLACEHOLDER, null, 1_529_507_596_945_104_100L);
            task.consumeAll();
        }
        assertThat(rows(server, "customers", "id, notes, seen")).isEqualTo("1:long:2018-06-20 15:13:16.9451041");
        assertThat(CLICKHOUSE.sql("SELECT countIf(notes LIKE '%debezium%') FROM " + server.database + ".customers"))
                .isEqualTo("0");
    }
}
