package io.lockstep.telemetry.otlp;

import static io.lockstep.telemetry.otlp.OtelClient.EVENTS;
import static io.lockstep.telemetry.otlp.OtelClient.FORMAT;
import static io.lockstep.telemetry.otlp.OtelClient.block;
import static io.lockstep.telemetry.otlp.OtelClient.record;
import static io.lockstep.telemetry.otlp.TestBlock.NOW_MICROS;
import static io.lockstep.telemetry.otlp.TestBlock.events;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.telemetry.Telemetry;
import io.lockstep.telemetry.TelemetryFixture;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.Value;
import io.opentelemetry.api.logs.Severity;
import io.opentelemetry.sdk.logs.data.LogRecordData;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.arrow.vector.types.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of each kind of record. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ReceiverTest {
    private static final long ODD_ID = -9_007_199_254_740_993L;

    @AutoClose
    private final TelemetryFixture rig = new TelemetryFixture().set("telemetry.routes", "mine=own_blocks");

    @AutoClose
    private final Telemetry telemetry = Telemetry.start(rig.config());

    @AutoClose
    private final OtelClient grpc = OtelClient.of("grpc", telemetry, "none");

    @BeforeEach
    void emptyTables() {
        List.of("events_raw", "query_logs_arrow", "otel_logs", "own_blocks")
                .forEach(table -> rig.sql("TRUNCATE TABLE $." + table));
    }

    @ParameterizedTest
    @ValueSource(strings = {"grpc", "grpc+gzip", "http", "http+gzip"})
    void eachRecordTakesItsRouteOnce(String protocol) {
        TestBlock current = events(ODD_ID, Long.MAX_VALUE)
                .dictionary("db_name", "shop", protocol)
                .integers("pid", 32, true, 7, 8)
                .integers("err_elevel", 8, false, 0, 21)
                .texts("err_message", null, "größe");
        TestBlock older = new TestBlock()
                .times(TimeUnit.NANOSECOND, NOW_MICROS * 1000 + 789)
                .dictionary("query_id", "18446744073709551615")
                .texts("pid", protocol);
        LogRecordData[] export = {
            block(current),
            record(Attributes.of(FORMAT, "arrow_ipc"), it -> it.setBody(Value.of(older.bytes()))),
            record(Attributes.of(FORMAT, EVENTS), it -> it.setAttribute(FORMAT, "mine")
                    .setBody(Value.of(new TestBlock().texts("note", protocol).bytes()))),
            block("unheard_of", new byte[] {0, -1}),
            record(
                    Attributes.of(FORMAT, EVENTS),
                    it -> it.setBody("plain").setSeverity(Severity.WARN).setAttribute("id", ODD_ID))
        };
        try (OtelClient client = OtelClient.of(protocol, telemetry, "none")) {
            assertThat(client.export(export)).isEqualTo("OK");
            assertThat(client.export(export)).isEqualTo("OK");
        }
        assertThat(rig.sql("SELECT query_id, toUnixTimestamp64Micro(ts), db_name, pid, err_elevel, err_message, rows"
                        + " FROM $.events_raw ORDER BY pid"))
                .isEqualTo("%d %d shop 7 0  0, %d %2$d %s 8 21 größe 0"
                        .formatted(ODD_ID, NOW_MICROS, Long.MAX_VALUE, protocol));
        assertThat(rig.sql("SELECT query_id, toUnixTimestamp64Nano(ts) FROM $.query_logs_arrow"))
                .isEqualTo("18446744073709551615 " + NOW_MICROS + "789");
        assertThat(rig.sql("SELECT note, ts > now() - 600 FROM $.own_blocks")).isEqualTo(protocol + " 1");
        assertThat(rig.sql("SELECT block_format, hex(body), severity_number, attributes['id'], scope_name"
                        + " FROM $.otel_logs ORDER BY 1"))
                .isEqualTo(EVENTS + " 706C61696E 13 " + ODD_ID + " test, unheard_of 00FF 0  test");
        assertThat(TelemetryFixture.metrics(telemetry))
                .contains("lockstep_telemetry_records_total{table=\"" + rig.database + ".otel_logs\"}");
    }

    @Test
    void aNewColumnIsAddedAndOtherIntegersAreKeptIfTheyFit() {
        assertThat(grpc.export(
                        block(events(1).list("relation_names", "a", "b").integers("rows", 64, true, 5)),
                        block(new TestBlock()
                                .times(TimeUnit.MICROSECOND, (Long) null)
                                .integers("pid", 64, true, 9)),
                        block(new TestBlock()
                                .times(TimeUnit.MICROSECOND, (Long) null)
                                .integers("pid", 32, true, 10)),
                        block("arrow_ipc", events(ODD_ID).bytes())))
                .isEqualTo("OK");
        assertThat(rig.sql("SELECT relation_names, rows, pid, ts > now() - 3600 FROM $.events_raw ORDER BY pid"))
                .isEqualTo("['a','b'] 5 0 1, [] 0 9 1, [] 0 10 1");
        assertThat(rig.sql("SELECT query_id FROM $.query_logs_arrow")).isEqualTo(Long.toString(ODD_ID));
    }

    @Test
    void aBrokenBlockLeavesNothingAndHarmsNoOther() {
        byte[] twice = events(2).texts("query_text", "x".repeat(5000)).bytes(2);
        byte[] once = events(2).texts("query_text", "x".repeat(5000)).bytes();
        byte[] garbled = twice.clone();
        Arrays.fill(garbled, twice.length - 32, twice.length - 8, (byte) 0x55);
        Long[] days = LongStream.range(0, 200)
                .mapToObj(day -> NOW_MICROS + day * 86_400_000_000L)
                .toArray(Long[]::new);
        List<LogRecordData> broken = List.of(
                block(EVENTS, "not Arrow".getBytes(UTF_8)),
                block(EVENTS, new byte[0]),
                block(EVENTS, Arrays.copyOf(twice, twice.length - 20)),
                block(EVENTS, Arrays.copyOf(twice, once.length - 8)),
                block(EVENTS, Arrays.copyOf(twice, twice.length + 8)),
                block(EVENTS, garbled),
                record(Attributes.empty(), it -> it.setAttribute(FORMAT, EVENTS).setBody("text")),
                block(new TestBlock().real("query_id", 1e18).texts("never_added", "x")),
                block(events(2).texts("pid", "seven")),
                block(events(2).integers("pid", 64, true, 1L << 40)),
                block(events(2).integers("rows", 64, true, -1)),
                block(events(2).texts("a`b", "x")),
                block(new TestBlock().times(TimeUnit.NANOSECOND, NOW_MICROS * 1000 + 1)),
                block(new TestBlock().times(TimeUnit.MICROSECOND, days)),
                block(new TestBlock().texts("never_added", "x")));
        for (int i = 0; i < broken.size(); i++) {
            assertThat(grpc.export(broken.get(i), block(events(100 + i))))
                    .as("block %d", i)
                    .startsWith("INVALID_ARGUMENT Refused 1 of 2 records");
        }
        assertThat(rig.sql("SELECT count(), min(query_id) FROM $.events_raw")).isEqualTo(broken.size() + " 100");
        assertThat(rig.sql("DESCRIBE $.events_raw")).doesNotContain("never_added");
        assertThat(TelemetryFixture.metrics(telemetry)).containsPattern("rejected_records_total [1-9]\\d");
    }

    @Test
    void aBlockWithRandomDamageIsStoredWholeOrRefused() {
        Random random = new Random(21);
        byte[] whole = events(1, 2, 3)
                .dictionary("app", "a", "b", "a")
                .texts("query_text", "q".repeat(300), "r", "s")
                .bytes(2);
        for (int i = 0; i < 40; i++) {
            byte[] damaged = whole.clone();
            damaged[random.nextInt(whole.length)] ^= (byte) (1 << random.nextInt(8));
            assertThat(grpc.export(block(EVENTS, damaged)))
                    .as("try %d", i)
                    .matches("(?s)OK|(INVALID_ARGUMENT|RESOURCE_EXHAUSTED) Refused .*");
        }
        assertThat(rig.sql("SELECT count() % 6, count() > 0 FROM $.events_raw")).isEqualTo("0 1");
    }

    @Test
    void aDroppedTableIsMadeAgain() {
        assertThat(grpc.export(block(events(30)))).isEqualTo("OK");
        rig.sql("DROP TABLE $.events_raw");
        rig.sql("DROP TABLE $.otel_logs");
        assertThat(grpc.export(block(events(31)), block("other", new byte[1]))).isEqualTo("OK");
        assertThat(rig.sql("SELECT query_id, (SELECT count() FROM $.otel_logs) FROM $.events_raw"))
                .isEqualTo("31 1");
    }

    @Test
    void jsonIsReadWithExactNumbersAndHexIds() {
        HttpResponse<String> reply = postJson("""
                {"resourceLogs": [{"resource": {"attributes": [{"key": "host", "value": {"stringValue": "db1"}}]},
                  "scopeLogs": [{"logRecords": [{"timeUnixNano": "%d001", "severityNumber": 9, "future": [{}],
                    "traceId": "5B8EFFF798038103D269B633813FC60C", "body": {"kvlistValue": {"values": [
                      {"key": "id", "value": {"intValue": %d}},
                      {"key": "all", "value": {"arrayValue": {"values": [{"boolValue": true}, {"doubleValue": 0.5}]}}}
                ]}}}]}]}]}""".formatted(NOW_MICROS, ODD_ID));
        assertThat(reply.statusCode() + reply.body()).isEqualTo("200{}");
        assertThat(rig.sql("SELECT toUnixTimestamp64Nano(ts), trace_id, body, resource_attributes FROM $.otel_logs"))
                .isEqualTo("%d001 5b8efff798038103d269b633813fc60c {\"id\":%d,\"all\":[true,0.5]} {'host':'db1'}"
                        .formatted(NOW_MICROS, ODD_ID));
        for (String bad : List.of("[]", "{\"resourceLogs\": [", "{\"resourceLogs\": 1}", "{\"resourceSpans\": []}")) {
            assertThat(postJson(bad).statusCode()).as(bad).isEqualTo(400);
        }
    }

    private HttpResponse<String> postJson(String json) {
        return TelemetryFixture.http(telemetry, "/v1/logs", json.getBytes(UTF_8), "Content-Type", "application/json");
    }
}
