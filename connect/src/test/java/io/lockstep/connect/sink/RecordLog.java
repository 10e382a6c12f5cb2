package io.lockstep.connect.sink;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Topics in memory, filled with records as Debezium makes them. Its clock and its log's position rise with each. */
final class RecordLog {
    static final String PLACEHOLDER = "__debezium_unavailable_value";
    private static final Schema TEXT = Schema.OPTIONAL_STRING_SCHEMA;
    private static final Schema NUMBER = Schema.OPTIONAL_INT64_SCHEMA;

    final String database = "d" + UUID.randomUUID().toString().replace("-", "");
    final Map<TopicPartition, List<SinkRecord>> partitions = new LinkedHashMap<>();

    /** Debezium's clock, in nanoseconds. */
    long clock = 1_700_000_000_000_000_000L;

    /** The source's clock, in microseconds. */
    long committed = 1_600_000_000_000_000L;

    long position = 1000;
    String file = "binlog.000007";
    String snapshot = "false";

    /** While this is set, changes share one transaction. */
    boolean inTransaction;

    private final List<SinkRecord> changes = new ArrayList<>();
    private final String connector;
    private long lastCommit = position;

    RecordLog(String connector) {
        this.connector = connector;
    }

    /** A table whose key is its first column. After the name come pairs of a column's name and schema. */
    Table table(String name, Object... columns) {
        SchemaBuilder row = SchemaBuilder.struct().optional();
        for (int i = 0; i < columns.length; i += 2) {
            row.field((String) columns[i], (Schema) columns[i + 1]);
        }
        return new Table(name, row.build(), 1);
    }

    /** A table of an {@code id} and a text {@code v}. */
    Table plain(String name) {
        return table(name, "id", Schema.INT32_SCHEMA, "v", TEXT);
    }

    TopicPartition schemaTopic() {
        return new TopicPartition("shop", 0);
    }

    void ddl(String sql) {
        tick();
        Struct source = source("");
        Schema schema = SchemaBuilder.struct()
                .field("source", source.schema())
                .field("ts_ms", NUMBER)
                .field("databaseName", TEXT)
                .field("ddl", TEXT)
                .build();
        append(
                schemaTopic(),
                null,
                new Struct(schema)
                        .put("source", source)
                        .put("ts_ms", clock / 1_000_000)
                        .put("databaseName", database)
                        .put("ddl", sql));
    }

    SinkRecord append(TopicPartition partition, @Nullable Struct key, @Nullable Object value) {
        List<SinkRecord> records = partitions.computeIfAbsent(partition, any -> new ArrayList<>());
        SinkRecord record = new SinkRecord(
                partition.topic(),
                partition.partition(),
                key == null ? null : key.schema(),
                key,
                value instanceof Struct struct ? struct.schema() : null,
                value,
                records.size());
        records.add(record);
        if (value != null) {
            changes.add(record);
        }
        return record;
    }

    /** As Debezium does after a crash: the same change, read at a later time. */
    void sendAgain(SinkRecord record) {
        clock += 2_000_000_000;
        Struct value = (Struct) record.value();
        Struct again = new Struct(value.schema());
        value.schema().fields().forEach(field -> again.put(field, value.get(field)));
        again.put("ts_ms", clock / 1_000_000);
        if (value.schema().field("ts_ns") != null) {
            again.put("ts_ns", clock);
        }
        SinkRecord repeat =
                append(new TopicPartition(record.topic(), record.kafkaPartition()), (Struct) record.key(), again);
        record.headers().forEach(repeat.headers()::add);
    }

    /** The records that are no tombstones, in the order in which Debezium made them. */
    List<SinkRecord> changes() {
        return List.copyOf(changes);
    }

    private void tick() {
        clock += 3_000_000;
        if (!inTransaction) {
            lastCommit = position + 1;
            committed += 1000;
        }
        position += 100;
    }

    /** It has the fields that Debezium documents for the connector. */
    private Struct source(String table) {
        Map<String, Object> fields = new LinkedHashMap<>(Map.of(
                "connector",
                connector,
                "name",
                "shop",
                "db",
                database,
                "table",
                table,
                "snapshot",
                snapshot,
                "ts_ms",
                committed / 1000));
        fields.putAll(
                switch (connector) {
                    case "postgresql" ->
                        Map.of(
                                "schema",
                                "public",
                                "lsn",
                                position,
                                "sequence",
                                "[\"" + lastCommit + "\",\"" + position + "\"]");
                    case "sqlserver" ->
                        Map.of(
                                "schema",
                                "dbo",
                                "change_lsn",
                                "00000027:%08x:0003".formatted(position),
                                "commit_lsn",
                                "00000027:%08x:0005".formatted(position),
                                "event_serial_no",
                                1L);
                    case "mariadb" ->
                        Map.of("server_id", 1L, "gtid", "0-1-" + lastCommit, "file", file, "pos", position);
                    default -> Map.of("server_id", 1L, "file", file, "pos", position);
                });
        SchemaBuilder schema = SchemaBuilder.struct();
        fields.forEach((name, value) -> schema.field(name, value instanceof Long ? NUMBER : TEXT));
        Struct source = new Struct(schema.build());
        fields.forEach(source::put);
        return source;
    }

    /** Each change goes to the partition that its first argument names. */
    final class Table {
        private final String name;
        private final Schema row;
        private final Schema key;

        private Table(String name, Schema row, int keyColumns) {
            this.name = name;
            this.row = row;
            SchemaBuilder builder = SchemaBuilder.struct();
            row.fields().subList(0, keyColumns).forEach(field -> builder.field(field.name(), field.schema()));
            this.key = builder.build();
        }

        Table keyedByFirst(int columns) {
            return new Table(name, row, columns);
        }

        TopicPartition partition(int number) {
            return new TopicPartition("shop." + database + "." + name, number);
        }

        SinkRecord insert(int partition, @Nullable Object... values) {
            tick();
            return emit(partition, snapshot.equals("false") ? "c" : "r", null, values);
        }

        /** With no old row, as under PostgreSQL's default replica identity. */
        SinkRecord update(int partition, @Nullable Object... values) {
            return updateFrom(partition, null, values);
        }

        SinkRecord updateFrom(int partition, @Nullable List<Object> old, @Nullable Object... values) {
            tick();
            return emit(partition, "u", old == null ? null : old.toArray(), values);
        }

        SinkRecord delete(int partition, Object... old) {
            tick();
            SinkRecord record = emit(partition, "d", old, null);
            tombstone(partition, old);
            return record;
        }

        void tombstone(int partition, Object... keyValues) {
            append(partition(partition), struct(key, keyValues), null);
        }

        /** A delete, a tombstone and an insert, at one position. */
        void changeKey(int from, int oldKey, int to, Object... values) {
            Object[] old = values.clone();
            old[0] = oldKey;
            delete(from, connector.equals("postgresql") ? new Object[] {oldKey} : old)
                    .headers()
                    .addString("__debezium.newkey", "{}");
            clock += 1000;
            emit(to, "c", null, values).headers().addString("__debezium.oldkey", "{}");
        }

        SinkRecord truncate() {
            tick();
            return emit(0, "t", null, null);
        }

        private SinkRecord emit(
                int partition, String op, @Nullable Object @Nullable [] before, @Nullable Object @Nullable [] after) {
            Struct source = source(name);
            Schema envelope = SchemaBuilder.struct()
                    .field("before", row)
                    .field("after", row)
                    .field("source", source.schema())
                    .field("op", TEXT)
                    .field("ts_ms", NUMBER)
                    .field("ts_ns", NUMBER)
                    .build();
            Struct value = new Struct(envelope)
                    .put("before", struct(row, before))
                    .put("after", struct(row, after))
                    .put("source", source)
                    .put("op", op)
                    .put("ts_ms", clock / 1_000_000)
                    .put("ts_ns", clock);
            return append(partition(partition), struct(key, after == null ? before : after), value);
        }
    }

    /** A column that is given no value gets what Debezium fills in for one that the log lacks. */
    private static @Nullable Struct struct(Schema schema, @Nullable Object @Nullable [] values) {
        if (values == null) {
            return null;
        }
        Struct struct = new Struct(schema);
        for (Field field : schema.fields()) {
            Object filler =
                    field.schema().isOptional() ? null : field.schema().type() == Schema.Type.STRING ? "" : (Object) 0;
            struct.put(field, field.index() < values.length ? values[field.index()] : filler);
        }
        return struct;
    }
}
