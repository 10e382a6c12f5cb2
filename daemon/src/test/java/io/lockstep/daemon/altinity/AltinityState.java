package io.lockstep.daemon.altinity;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.daemon.http.Json;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.scenario.Rig;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The stores of Altinity's connector, laid out and filled as its release 2.5 does. */
final class AltinityState {
    static final String OFFSETS = "altinity_sink_connector.replica_source_info";
    static final String HISTORY = "altinity_sink_connector.replicate_schema_history";
    static final String KEY = "[\"parity\",{\"server\":\"sink-1\"}]";

    private final Rig rig;
    private int sequence;

    /** Also gives the rig the keys that such a connector's configuration has. */
    AltinityState(Rig rig) {
        this.rig = rig;
        String url = "jdbc:clickhouse://" + rig.replica().host() + ":"
                + rig.replica().port() + "/altinity_sink_connector";
        rig.configure("topic.prefix", "sink-1");
        rig.configure("offset.storage", "io.debezium.storage.jdbc.offset.JdbcOffsetBackingStore");
        rig.configure("offset.storage.jdbc.offset.table.name", OFFSETS);
        rig.configure("schema.history.internal.jdbc.schema.history.table.name", HISTORY);
        for (String store : List.of("offset.storage", "schema.history.internal")) {
            rig.configure(store + ".jdbc.url", url);
            rig.configure(store + ".jdbc.user", ClickHouseServer.READER);
            rig.configure(store + ".jdbc.password", rig.replica().password());
        }
        rig.replica().sql("CREATE DATABASE altinity_sink_connector");
        rig.replica().sql("CREATE TABLE " + OFFSETS + """
                (id String, offset_key String, offset_val String, record_insert_ts DateTime, record_insert_seq UInt64,
                _version UInt64 MATERIALIZED toUnixTimestamp64Nano(now64(9)))
                ENGINE = ReplacingMergeTree(_version) ORDER BY offset_key""");
        rig.replica().sql("CREATE TABLE " + HISTORY + """
                (id String, history_data String, history_data_seq Int32, record_insert_ts DateTime,
                record_insert_seq Int32) ENGINE = ReplacingMergeTree(record_insert_seq) ORDER BY id""");
    }

    void offset(Map<String, ?> offset) {
        offset(KEY, Json.write(offset));
    }

    void offset(String key, String value) {
        rig.replica()
                .sql("INSERT INTO " + OFFSETS + " VALUES ('" + UUID.randomUUID() + "', " + literal(key) + ", "
                        + literal(value) + ", now() - 1000, " + ++sequence + ")");
    }

    void statement(Map<String, ?> position, String ddl) {
        part(UUID.randomUUID().toString(), record(position, ddl), 0, ++sequence);
    }

    void part(String id, String text, int part, int number) {
        rig.replica()
                .sql("INSERT INTO " + HISTORY + " VALUES (" + literal(id) + ", " + literal(text) + ", " + part
                        + ", '2026-01-01 00:00:00', " + number + ")");
    }

    static String record(Map<String, ?> position, String ddl) {
        return Json.write(
                Map.of("source", Map.of("server", "sink-1"), "position", position, "databaseName", "app", "ddl", ddl));
    }

    static Map<String, Object> with(Map<String, ?> position, String name, Object value) {
        Map<String, Object> fields = new HashMap<>(position);
        fields.put(name, value);
        return fields;
    }

    /** Changes with any write to either store. */
    String contents() {
        return rig.replica().sql("SELECT * FROM " + OFFSETS + " FINAL ORDER BY id")
                + rig.replica().sql("SELECT * FROM " + HISTORY + " FINAL ORDER BY id");
    }
}
