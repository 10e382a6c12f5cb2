package io.lockstep.connect.sink;

import static io.lockstep.connect.sink.SinkDeployment.keys;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.connect.SharedKafka;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.MongoServer;
import io.lockstep.testkit.MySqlServer;
import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.kafka.ConnectClient;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
    private static final ObjectMapper JSON = new ObjectMapper();

    /** Text that compresses so badly that PostgreSQL stores it out of line. */
    private static final String LARGE = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i)";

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
        try (MySqlServer source = MySqlServer.start("--binlog-row-image=NOBLOB");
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
                    CREATE TABLE docs (id int PRIMARY KEY, n int, body text, bytes blob NOT NULL);
                    INSERT INTO docs VALUES (1, 0, 'one', x'01'), (2, 0, 'two', x'02'), (3, 0, 'three', x'03');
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
            source.sql("""
                    UPDATE docs SET n = 1; UPDATE docs SET id = id + 1 ORDER BY id DESC; DELETE FROM docs WHERE id = 2;
                    INSERT INTO docs (id, bytes) VALUES (9, x'09'); SET SESSION binlog_row_image = FULL;
                    """ + everyType.formatted(2) + """
                    UPDATE old SET id = 3 WHERE id = 2; ALTER TABLE old RENAME COLUMN a TO c, DROP COLUMN b, ADD n int NOT NULL DEFAULT 5;
                    INSERT INTO old VALUES (4, 'c', 6); RENAME TABLE old TO fresh; INSERT INTO fresh VALUES (5, 'c', 7); DELETE FROM fresh WHERE id = 1;
                    DROP TABLE gone; TRUNCATE emptied; SET SESSION binlog_transaction_compression = ON;
                    INSERT INTO emptied VALUES (2), (4), (5); ALTER TABLE hot MODIFY n bigint NOT NULL;""");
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
    void postgresEndsEqualThroughAvroAndNoPlaceholderIsStored(SharedKafka kafka) {
        kafka.connect().workers(1);
        SinkDeployment shop = new SinkDeployment(kafka, REPLICA, "postgres");
        try (PostgresServer source = PostgresServer.start()) {
            String everyType = """
                    INSERT INTO types VALUES (%1$d, -1, true, 1.5, 1.10, 12.5, 'x', '\\x00ff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '2024-02-29', '2024-01-01 01:02:03.5',
                      '2024-01-01 01:02:03.123456+02', '01:02:03.25', '{"a": 1}', '{1,NULL}', '{x,y}', '10.0.0.1', '[1,5)', B'0101', '(1,2.5)', 'b', '1 year -2 days 03:00:00.5');
                    INSERT INTO types (id, day, ts, tz) VALUES (%1$d + 10, 'infinity', '-infinity', 'infinity'), (%1$d + 20, '-infinity', 'infinity', '-infinity');""";
            source.sql("""
                    CREATE TYPE letter AS ENUM ('a', 'b'); CREATE SCHEMA other;
                    CREATE TABLE types (id int PRIMARY KEY, s smallint, b bool, r real, n numeric, de numeric(10,2), t text, bytes bytea, u uuid, day date, ts timestamp(3),
                      tz timestamptz, ti time, j jsonb, ints int[], texts text[], ip inet, ra int4range, bits bit(4), p point, e letter, "i é" interval);
                    CREATE TABLE docs (id int PRIMARY KEY, n int, body text, bytes bytea, j jsonb, texts text[], ints int[], longs bigint[], ids uuid[]);
                    INSERT INTO docs SELECT id, 0, %1$s, convert_to(%1$s, 'UTF8'), to_jsonb(%1$s), array[%1$s], a, a, u FROM generate_series(1, 6) id,
                      (SELECT array_agg(hashint4(i)) a, array_agg(md5(i::text)::uuid) u FROM generate_series(1, 1000) i) arrays;
                    CREATE TABLE other.emptied (id int PRIMARY KEY); INSERT INTO other.emptied VALUES (1), (2), (3);
                    """.formatted(LARGE) + everyType.formatted(1));
            Map<String, String> avro = kafka.registry().converterSettings();
            Map<String, String> debezium = keys(
                    "topic.creation.default.partitions",
                    "3",
                    "interval.handling.mode",
                    "string",
                    "field.name.adjustment.mode",
                    "avro",
                    "schema.name.adjustment.mode",
                    "avro",
                    "column.propagate.source.type",
                    ".*");
            debezium.putAll(avro);
            shop.debezium(source, debezium);
            shop.sink(2, avro);
            shop.awaitEqual(source);
            source.sql(everyType.formatted(2) + """
                    UPDATE docs SET n = 1; UPDATE docs SET id = id + 10 WHERE id > 1; DELETE FROM docs WHERE id = 12;
                    ALTER TABLE docs ADD added int DEFAULT 3, ALTER n TYPE bigint; UPDATE docs SET n = 5000000000 WHERE id < 15;
                    BEGIN; INSERT INTO other.emptied VALUES (4), (5); TRUNCATE other.emptied; INSERT INTO other.emptied VALUES (2), (6), (7); COMMIT;""");
            shop.awaitEqual(source);
            assertThat(REPLICA.sql(
                            "SELECT count() FROM app.docs WHERE position(toString(tuple(*)), 'unavailable') > 0"))
                    .isEqualTo("0");
            source.sql("CREATE TABLE empty (id int PRIMARY KEY)");
            shop.verify(source, 0, "verify");
            assertThat(source.sql("SELECT slot_name FROM pg_replication_slots")).isEqualTo("postgres");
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
    void mongoDbsDocumentsArriveWholeOrAsUpdates(SharedKafka kafka) {
        kafka.connect().workers(1);
        try (MongoServer source = MongoServer.start()) {
            source.sql(
                    "{insert: 'people', documents: [{_id: 1, a: {b: 1}, list: [1, 2, 3], gone: true}, {_id: '1'}, {_id: 2}]}");
            List<SinkDeployment> deployments = Stream.of("change_streams", "change_streams_update_full")
                    .map(mode -> new SinkDeployment(kafka, REPLICA, mode))
                    .toList();
            for (SinkDeployment deployment : deployments) {
                deployment.debezium(keys(
                        "connector.class",
                        "io.debezium.connector.mongodb.MongoDbConnector",
                        "mongodb.connection.string",
                        source.connectionString(),
                        "capture.mode",
                        deployment.name(),
                        "database.include.list",
                        "app",
                        "topic.creation.default.partitions",
                        "2"));
            }
            deployments
                    .get(0)
                    .sink(
                            2,
                            keys(
                                    "topics.regex",
                                    "change_streams.*",
                                    "clickhouse.topic2table.map",
                                    "change_streams.app.people:updated"));
            Await.Check equal = () -> {
                JsonNode wanted = JSON.readTree(source.sql("{find: 'people'}")).at("/cursor/firstBatch");
                for (String table : List.of("people", "updated")) {
                    assertThat(JSON.readTree("["
                                    + REPLICA.sql("SELECT document FROM app." + table + " FINAL FORMAT TSVRaw")
                                            .replace('\n', ',')
                                    + "]"))
                            .as(table)
                            .containsExactlyInAnyOrderElementsOf(wanted);
                }
            };
            deployments.get(0).await(equal);
            source.sql("""
                    {update: 'people', updates: [{q: {_id: 1}, u: {$set: {'a.b': 2, 'a.c.d': 'é', 'list.4': 5}, $unset: {gone: 1}}}]}
                    {update: 'people', updates: [{q: {_id: 1}, u: [{$set: {list: {$slice: ['$list', 4]}}}]}, {q: {_id: '1'}, u: {replaced: true}}]}
                    {update: 'people', updates: [{q: {_id: 2}, u: {$set: {n: 1}}}]}
                    {delete: 'people', deletes: [{q: {_id: 2}, limit: 1}]}
                    {insert: 'people', documents: [{_id: {$oid: '507f1f77bcf86cd799439011'}, n: 1.5}]}""");
            deployments.get(0).await(equal);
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
