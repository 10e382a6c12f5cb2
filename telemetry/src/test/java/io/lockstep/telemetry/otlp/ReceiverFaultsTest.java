package io.lockstep.telemetry.otlp;

import static io.lockstep.telemetry.TelemetryFixture.CLICKHOUSE;
import static io.lockstep.telemetry.TelemetryFixture.http;
import static io.lockstep.telemetry.TelemetryFixture.metrics;
import static io.lockstep.telemetry.otlp.OtelClient.EVENTS;
import static io.lockstep.telemetry.otlp.OtelClient.block;
import static io.lockstep.telemetry.otlp.TestBlock.events;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.telemetry.Telemetry;
import io.lockstep.telemetry.TelemetryFixture;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.ClickHouseServer;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.logs.data.LogRecordData;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Outages, limits, tokens, and tables that were there before. */
class ReceiverFaultsTest {
    private static final String[] PROTOBUF = {"Content-Type", "application/x-protobuf"};

    @AutoClose
    private final TelemetryFixture rig = new TelemetryFixture();

    @Test
    void anOutageIsUnavailableAndTheRetryIsStoredOnce() {
        LogRecordData[] export = {block(events(1, 2)), block("other", new byte[1]), block(EVENTS, new byte[1])};
        rig.proxy.handleWith(call -> {});
        try (Telemetry telemetry = Telemetry.start(rig.config());
                OtelClient grpc = OtelClient.of("grpc", telemetry, "none");
                OtelClient http = OtelClient.of("http", telemetry, "none")) {
            assertThat(grpc.export(export)).startsWith("UNAVAILABLE");

            // The block is stored, and the reply for the other table is lost.
            rig.proxy.handleWith(call -> {
                if (call.inserts() && call.statement().contains("otel_logs")) {
                    call.applySilently();
                } else {
                    call.forward("");
                }
            });
            assertThat(http.export(export)).startsWith("UNAVAILABLE");
            assertThat(counts()).isEqualTo("2 1");

            rig.proxy.handleWith(
                    call -> call.forward(call.inserts() ? "&max_memory_usage=1&max_untracked_memory=0" : ""));
            assertThat(grpc.export(block(events(3)))).startsWith("UNAVAILABLE");
        }
        rig.proxy.handleWith(ClickHouseProxy.Handler.PASS);
        try (Telemetry restarted = Telemetry.start(rig.config());
                OtelClient grpc = OtelClient.of("grpc", restarted, "none")) {
            assertThat(grpc.export(export[0], export[1])).isEqualTo("OK");
            assertThat(rig.sql("SELECT count() FROM $.events_raw")).isEqualTo("2");
        }
    }

    @Test
    void aCrashOfClickHouseLosesAndRepeatsNothing() {
        rig.set("clickhouse.server.port", CLICKHOUSE.port());
        try (Telemetry telemetry = Telemetry.start(rig.config());
                OtelClient grpc = OtelClient.of("grpc", telemetry, "none")) {
            assertThat(grpc.export(block(events(1)))).isEqualTo("OK");
            CLICKHOUSE.kill();
            try {
                // The second finds no connection in the pool.
                assertThat(grpc.export(block(events(2)))).startsWith("UNAVAILABLE");
                assertThat(grpc.export(block(events(2)))).startsWith("UNAVAILABLE");
            } finally {
                CLICKHOUSE.restart();
            }
            Await.untilAsserted(() ->
                    assertThat(grpc.export(block(events(1)), block(events(2)))).isEqualTo("OK"));
            assertThat(counts()).isEqualTo("2 0");
        }
    }

    @Test
    void whatIsTooLargeIsRefusedAlsoOnceDecompressed() {
        rig.set("telemetry.otlp.max.request.bytes", "32KiB").set("telemetry.otlp.max.block.bytes", "1MiB");
        try (Telemetry telemetry = Telemetry.start(rig.config())) {
            for (String protocol : List.of("grpc", "grpc+gzip", "http", "http+gzip")) {
                try (OtelClient client = OtelClient.of(protocol, telemetry, "none")) {
                    assertThat(client.export(block("other", new byte[protocol.endsWith("gzip") ? 9 << 20 : 33 << 10])))
                            .as(protocol)
                            .startsWith("RESOURCE_EXHAUSTED");
                    assertThat(client.export(block(events(1).texts("query_text", "x".repeat(2 << 20)))))
                            .startsWith("RESOURCE_EXHAUSTED")
                            .contains("telemetry.otlp.max.block.bytes");
                    assertThat(client.export(block(events(1)))).isEqualTo("OK");
                }
            }
            assertThat(counts()).isEqualTo("1 0");
            Await.untilAsserted(() -> assertThat(metrics(telemetry)).contains("buffered_bytes 0.0"));
        }
    }

    @Test
    void aFullBufferHoldsSendersBackAndThenTurnsThemAway() {
        rig.set("telemetry.otlp.max.request.bytes", "1MiB").set("telemetry.otlp.buffer.bytes", "1MiB");
        CountDownLatch arrived = new CountDownLatch(1);
        CountDownLatch released = new CountDownLatch(1);
        try (Telemetry telemetry = Telemetry.start(rig.config());
                OtelClient grpc = OtelClient.of("grpc", telemetry, "none")) {
            rig.proxy.handleWith(call -> {
                if (call.inserts()) {
                    arrived.countDown();
                    released.await();
                }
                call.forward("");
            });
            CompletableResultCode first = grpc.exporter().export(List.of(block(events(1))));
            Await.until("the first has reached ClickHouse", () -> arrived.getCount() == 0);
            assertThat(grpc.export(block(events(2)))).startsWith("UNAVAILABLE The receiver is full");
            CompletableResultCode waiting = grpc.exporter().export(List.of(block(events(3))));
            assertThat(first.isDone()).isFalse();
            released.countDown();
            assertThat(OtelClient.answer(first)).isEqualTo("OK");
            assertThat(OtelClient.answer(waiting)).isEqualTo("OK");
            assertThat(rig.sql("SELECT query_id FROM $.events_raw ORDER BY 1")).isEqualTo("1, 3");
        }
    }

    @Test
    void aTokenGuardsBothPortsAndTheDocumentedGrantsSuffice() {
        rig.set("telemetry.otlp.token", "sesame").set("telemetry.database", "pg_stat_ch");
        rig.set("clickhouse.server.user", ClickHouseServer.GRANTED)
                .set("clickhouse.server.password", CLICKHOUSE.password());
        CLICKHOUSE.grant(List.of("GRANT SELECT ON default.* TO lockstep"));
        assertThatThrownBy(() -> Telemetry.start(rig.config())).hasMessageContaining("lacks a grant");
        String fix = rig.findings().replaceFirst(".* Fix: ", "");
        assertThat(Path.of("../docs/telemetry.md")).content().containsIgnoringWhitespaces(fix.replace("`", ""));
        CLICKHOUSE.grant(List.of(fix));
        assertThat(rig.findings()).isEmpty();
        try (Telemetry telemetry = Telemetry.start(rig.config())) {
            for (String protocol : List.of("grpc", "http")) {
                try (OtelClient stranger = OtelClient.of(protocol, telemetry, "sesam");
                        OtelClient known = OtelClient.of(protocol, telemetry, "sesame")) {
                    assertThat(stranger.export(block(events(1)))).startsWith("UNAUTHENTICATED");
                    assertThat(known.export(block(events(2, 3, 4).integers("rows", 32, true, 1, 1, 1))))
                            .isEqualTo("OK");
                }
            }
            assertThat(rig.sql("SELECT count(), min(query_id) FROM pg_stat_ch.events_raw"))
                    .isEqualTo("3 2");
            assertThat(http(telemetry, "/metrics", new byte[0]).statusCode()).isEqualTo(401);
            assertThat(http(telemetry, "/healthz", new byte[0]).statusCode()).isEqualTo(200);
        }
    }

    @Test
    void badRequestsAndATakenPortAreRefused() {
        try (Telemetry telemetry = Telemetry.start(rig.config())) {
            byte[] junk = {10, 99, 1};
            assertThat(http(telemetry, "/v1/logs", junk, PROTOBUF).statusCode()).isEqualTo(400);
            assertThat(http(telemetry, "/v1/logs", junk, PROTOBUF[0], PROTOBUF[1], "Content-Encoding", "gzip")
                            .statusCode())
                    .isEqualTo(400);
            assertThat(http(telemetry, "/v1/logs", junk, "Content-Type", "text/plain")
                            .statusCode())
                    .isEqualTo(415);
            assertThat(http(telemetry, "/v1/logs", junk, PROTOBUF[0], PROTOBUF[1], "Origin", "null")
                            .statusCode())
                    .isEqualTo(401);
            rig.set("telemetry.otlp.grpc.port", telemetry.grpcPort());
            assertThatThrownBy(() -> Telemetry.start(rig.config())).hasMessageContaining("telemetry.otlp.grpc.port");
        }
    }

    @Test
    void retentionFollowsTheConfigurationButAUsersTableKeepsItsOwn() {
        rig.sql("CREATE DATABASE " + rig.database);
        rig.sql("CREATE TABLE $.events_raw (ts DateTime64(6), query_id Int64) ENGINE = MergeTree ORDER BY ts");
        Telemetry.start(rig.config()).close();
        assertThat(rig.sql("SHOW CREATE $.otel_logs")).contains("toIntervalSecond(2592000)");
        try (Telemetry telemetry =
                        Telemetry.start(rig.set("telemetry.retention", "2h").config());
                OtelClient grpc = OtelClient.of("grpc", telemetry, "none")) {
            assertThat(grpc.export(block(events(1)), block(events(1)))).isEqualTo("OK");
            rig.sql(
                    "CREATE MATERIALIZED VIEW $.failing ENGINE = Memory AS SELECT throwIf(query_id = 2) AS x FROM $.events_raw");
            assertThat(counts()).isEqualTo("1 0");
            assertThat(grpc.export(block(events(2)))).startsWith("UNAVAILABLE").contains("materialized views");
        }
        assertThat(rig.sql("SHOW CREATE $.otel_logs")).contains("toIntervalSecond(7200)");
        assertThat(rig.sql("SHOW CREATE $.events_raw")).doesNotContain("TTL");
    }

    private String counts() {
        return rig.sql("SELECT (SELECT count() FROM $.events_raw), (SELECT count() FROM $.otel_logs)");
    }
}
