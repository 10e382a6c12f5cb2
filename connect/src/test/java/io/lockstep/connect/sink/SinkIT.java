package io.lockstep.connect.sink;

import static io.lockstep.connect.sink.SinkDeployment.keys;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.connect.SharedKafka;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.kafka.ConnectClient;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Real sources, through stock Debezium and the sink, on real workers. */
@ExtendWith(SharedKafka.Shared.class)
class SinkIT {
    private static final ClickHouseServer REPLICA = ClickHouseServer.start();

    @BeforeEach
    void reset() {
        REPLICA.reset();
    }

    @AfterAll
    static void stop() {
        REPLICA.close();
    }

    @Test
    void mySqlEndsEqualThroughDdlAddedPartitionsAndAWorkersDeath(SharedKafka kafka) throws Exception {
        kafka.connect().workers(2);
        SinkDeployment shop = new SinkDeployment(kafka, REPLICA, "mysql");
        try (MySqlServer source = MySqlServer.start();
                Admin admin =
                        Admin.create(Map.of("bootstrap.servers", kafka.broker().address()))) {
            String everyType = """
                    INSERT INTO types VALUES (%d, -128, 255, 65535, 4294967295, 18446744073709551615, b'101000001', 2024, -12345.678, 1.5, 0.1,
                      '1000-01-01', '2024-02-29 01:02:03', '9999-12-31 23:59:59.999999', '2024-01-01 00:00:00.120', '-838:59:59', '01:02:03.50',
                      'é😀', x'00ff', 'b', 'x,y', '{"a": [1, "x, y:\\\\"z"], "b": null}', POINT(1, 2), NULL);""";
            source.sql("""
                    CREATE TABLE types (id int PRIMARY KEY, t tinyint, tu tinyint unsigned, su smallint unsigned, iu int unsigned, bu bigint unsigned,
                      bits bit(9), y year, de decimal(12,3), f float, d double, day date, dt datetime, dt6 datetime(6), ts timestamp(3) NULL, ti time,
                      ti2 time(2), s varchar(10), b varbinary(4), e enum('a','b') NOT NULL, st set('x','y'), j json, g geometry, dflt int DEFAULT 7);
                    CREATE TABLE hot (id int PRIMARY KEY, n int NOT NULL);
                    CREATE TABLE old (id int PRIMARY KEY, a text, b text); CREATE TABLE gone (id int PRIMARY KEY); CREATE TABLE emptied (id int PRIMARY KEY);
                    INSERT INTO hot WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 200) SELECT i, 0 FROM s;
                    INSERT INTO old VALUES (1, 'a', 'b'), (2, 'a', 'b'); INSERT INTO gone VALUES (1); INSERT INTO emptied VALUES (1), (2), (3);
                    """ + everyType.formatted(1));
            admin.createTopics(List.of(new NewTopic("mysql", 1, (short) 1)))
                    .all()
                    .get();
            shop.debezium(source, keys("column.propagate.source.type", ".*", "topic.creation.default.partitions", "2"));
            shop.sink(3, Map.of());
            shop.awaitEqual(source);
            source.sql(everyType.formatted(2) + """
                    UPDATE old SET id = 3 WHERE id = 2; ALTER TABLE old RENAME COLUMN a TO c, DROP COLUMN b, ADD n int NOT NULL DEFAULT 5;
                    INSERT INTO old VALUES (4, 'c', 6); RENAME TABLE old TO fresh; INSERT INTO fresh VALUES (5, 'c', 7); DELETE FROM fresh WHERE id = 1;
                    DROP TABLE gone; TRUNCATE emptied; INSERT INTO emptied VALUES (2), (4), (5); ALTER TABLE hot MODIFY n bigint NOT NULL;""");
            String load = "UPDATE hot SET n = n + 5000000000 WHERE id % 3 > 0; DELETE FROM hot ORDER BY rand() LIMIT 1;"
                    .repeat(10);
            source.sql(load);
            shop.awaitEqual(source);
            assertThat(REPLICA.sql(
                                    "SELECT type FROM system.columns WHERE database = 'app' AND table = 'types' FORMAT TSVRaw")
                            .replaceAll("Nullable\\((.*)\\)", "$1")
                            .replace('\n', ' '))
                    .isEqualTo(
                            "Int32 Int8 UInt8 UInt16 UInt32 UInt64 UInt16 UInt16 Decimal(12, 3) Float32 Float64 DateTime64(0, 'UTC') DateTime64(0, 'UTC')"
                                    + " DateTime64(6, 'UTC') DateTime64(3, 'UTC') String String String String LowCardinality(String) String String String Int32 UInt64 UInt8");
            admin.createPartitions(Map.of("mysql.app.hot", NewPartitions.increaseTo(5)))
                    .all()
                    .get();
            source.sql(load);
            kafka.connect().workerOf("mysql-source", 0).process().kill();
            source.sql(load);
            shop.awaitEqual(source);
            shop.verify(source, 0, "verify");
            REPLICA.sql("ALTER TABLE app.fresh UPDATE c = 'wrong' WHERE id = 4 SETTINGS mutations_sync = 2");
            REPLICA.sql("DROP TABLE app.emptied");
            assertThat(shop.verify(source, 1, "verify")).contains("wrong", "app.emptied", "no such table");
            assertThat(shop.verify(source, 2, "repair")).contains("incremental snapshot");
        }
    }

    @Test
    void everyDecimalAndTimeModeGivesTheSameValues(SharedKafka kafka) {
        kafka.connect().workers(1);
        List<String> timeModes = List.of(
                "adaptive",
                "adaptive_time_microseconds",
                "connect",
                "isostring",
                "microseconds",
                "nanoseconds",
                "structured");
        List<String> decimalModes = List.of("precise", "string", "double");
        try (PostgresServer source = PostgresServer.start()) {
            source.sql("""
                    CREATE TABLE t (id int PRIMARY KEY, de numeric(10,2), n numeric, day date, ts timestamp(3), fine timestamp, tz timestamptz, ti time(3), tt timetz, i interval);
                    INSERT INTO t VALUES (1, -12.25, 0.5, '1969-07-20', '1969-07-20 20:17:40.125', '2024-02-29 01:02:03.123456', '2024-02-29 01:02:03.123456+02', '23:59:59.5', '10:00:00+00', '25:00:01.5');""");
            List<SinkDeployment> deployments = timeModes.stream()
                    .map(mode -> new SinkDeployment(kafka, REPLICA, "mode_" + mode))
                    .toList();
            for (int i = 0; i < timeModes.size(); i++) {
                deployments
                        .get(i)
                        .debezium(
                                source,
                                keys(
                                        "time.precision.mode",
                                        timeModes.get(i),
                                        "decimal.handling.mode",
                                        decimalModes.get(i % 3),
                                        "column.propagate.source.type",
                                        i < 3 ? ".*" : "none"));
            }
            String names = timeModes.stream()
                    .map(mode -> "mode_" + mode + ".public.t:" + mode)
                    .collect(joining(","));
            deployments.get(0).sink(1, keys("topics.regex", "mode_.*", "clickhouse.topic2table.map", names));
            for (String mode : timeModes) {
                String fine = mode.equals("connect") ? "123000" : "123456";
                deployments.get(0).await(() -> assertThat(REPLICA.sql(
                                        "SELECT toFloat64(de), n, day, toDateTime64(ts, 3, 'UTC'), toDateTime64(fine, 6, 'UTC'), tz, ti, tt, i FROM app."
                                                + mode)
                                .replace('\t', '|'))
                        .as(mode)
                        .isEqualTo("-12.25|0.5|1969-07-20|1969-07-20 20:17:40.125|2024-02-29 01:02:03." + fine
                                + "|2024-02-28 23:02:03.123456|23:59:59.5|10:00:00+00|25:00:01.5"));
            }
        }
    }

    @Test
    void connectReportsBadKeysAndBadRecords(SharedKafka kafka) throws Exception {
        kafka.connect().workers(1);
        ConnectClient connect = kafka.connect().client();
        assertThat(connect.validate(keys(
                        "connector.class",
                        LockstepSinkConnector.class.getName(),
                        "name",
                        "x",
                        "topics",
                        "x",
                        "clickhouse.server.port",
                        "http",
                        "clickhouse.server.usr",
                        "a")))
                .containsOnlyKeys("clickhouse.server.url", "clickhouse.server.port", "clickhouse.server.usr");
        Map<String, Object> broker = Map.of("bootstrap.servers", kafka.broker().address());
        try (KafkaProducer<String, String> producer =
                        new KafkaProducer<>(broker, new StringSerializer(), new StringSerializer());
                Admin admin = Admin.create(broker)) {
            producer.send(new ProducerRecord<>("bad", "{\"schema\": null, \"payload\": {\"id\": 1}}"))
                    .get();
            SinkDeployment bad = new SinkDeployment(kafka, REPLICA, "bad");
            bad.sink(1, Map.of());
            assertThat(connect.awaitTask("bad", 0, "FAILED").path("trace").asText())
                    .contains("topic bad, partition 0, offset 0");
            bad.sink(
                    1,
                    keys(
                            "errors.tolerance",
                            "all",
                            "errors.deadletterqueue.topic.name",
                            "dead",
                            "errors.deadletterqueue.topic.replication.factor",
                            "1"));
            Await.until("the record is passed", () -> admin.listConsumerGroupOffsets("connect-bad")
                    .partitionsToOffsetAndMetadata()
                    .get()
                    .containsValue(new OffsetAndMetadata(1)));
            TopicPartition dead = new TopicPartition("dead", 0);
            assertThat(admin.listOffsets(Map.of(dead, OffsetSpec.latest()))
                            .partitionResult(dead)
                            .get()
                            .offset())
                    .isPositive();
        }
    }
}
