package io.lockstep.daemon.altinity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.status.Status;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The routes, verbs, metrics and view that scripts written for Altinity's connector use. */
@ExtendWith(Rigs.Shared.class)
class AltinityInterfaceTest {
    private static final String VIEW = "altinity_sink_connector.show_replica_status";

    private final Rigs rigs;
    private final HttpClient http =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    AltinityInterfaceTest(Rigs rigs) {
        this.rigs = rigs;
    }

    private Rig started(Flavor flavor) {
        Rig rig = rigs.fresh(flavor);
        new AltinityState(rig).offset("[\"other\",{\"server\":\"sink-2\"}]", "{\"ts_sec\":1000}");
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        rig.start();
        return rig;
    }

    private HttpResponse<String> call(String method, String path, String body, String... headers) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + rigs.daemon().port() + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        return http.send(
                (headers.length == 0 ? request : request.headers(headers)).build(),
                HttpResponse.BodyHandlers.ofString());
    }

    private JsonNode status() throws Exception {
        return Json.MAPPER.readTree(call("GET", "/status", "").body());
    }

    private JsonNode offset() throws Exception {
        return Json.MAPPER.readTree(status().path(3).path("offset_val").asText());
    }

    private Status.State state() {
        return rigs.daemon().replicator().status().state();
    }

    private static CommandResult answering(String answer, Rig rig, String... words) {
        InputStream keyboard = System.in;
        System.setIn(new ByteArrayInputStream(answer.getBytes(UTF_8)));
        try {
            return rig.run(words);
        } finally {
            System.setIn(keyboard);
        }
    }

    @ParameterizedTest
    @EnumSource
    void stopMoveAndStart(Flavor flavor) throws Exception {
        Rig rig = started(flavor);
        assertThat(status().path(0).path("Seconds_Behind_Source").isIntegralNumber())
                .isTrue();
        assertThat(status().path(1).path("Replica_Running").asBoolean()).isTrue();
        assertThat(status().path(2).toString()).isEqualTo("{\"Database\":\"system\"}");
        assertThat(status().path(3).fieldNames())
                .toIterable()
                .containsExactly("id", "offset_key", "offset_val", "record_insert_ts", "record_insert_seq");
        assertThat(status().path(3).path("offset_key").asText()).isEqualTo(AltinityState.KEY);
        assertThat(call("POST", "/binlog", "{\"gtid\":\"x\"}").body()).contains("400", "Stop it first");

        assertThat(call("GET", "/stop", "").body()).isEmpty();
        assertThat(status().path(1).path("Replica_Running").asBoolean()).isFalse();
        rig.source().sql("INSERT INTO t VALUES (2)");
        String route = flavor.pick("/binlog", "/lsn");
        assertThat(call("POST", route, "{\"gtid\":\"x\",\"lsn\":\"x\"}").statusCode())
                .isEqualTo(400);
        assertThat(call("POST", route, "{}").statusCode()).isEqualTo(400);
        assertThat(call("POST", "/binlog", "{\"source_host\":\"replica\"}").body())
                .contains("database.*");
        Map<String, String> position = Map.of(
                "binlog_file", offset().path("file").asText(),
                "binlog_position", offset().path("pos").asText(),
                "gtid", "",
                "source_host", "",
                "lsn", offset().path("lsn").asText());
        HttpResponse<String> moved = call("POST", route, Json.write(position));
        assertThat(moved.body()).isEmpty();
        assertThat(moved.statusCode()).isEqualTo(200);

        assertThat(call("GET", "/start", "").body())
                .isEqualTo("Started Replication...., this might take 60 seconds....");
        rig.sync();
        assertThat(call("GET", "/restart", "").body()).isEqualTo("Started Replication....");
        rig.sync();
    }

    @Test
    void clientVerbs() throws Exception {
        Rig rig = started(Flavor.MYSQL);
        rig.run("stop_replica").orThrow();
        assertThat(state()).isEqualTo(Status.State.PAUSED);
        String port = Integer.toString(rigs.daemon().port());
        assertThat(rig.product()
                        .run(List.of("--host", "127.0.0.1", "--port", port, "show_replica_status"))
                        .out())
                .contains("\"Replica_Running\" : false");
        String[] move = {
            "change_replication_source",
            "--binlog_file",
            offset().path("file").asText(),
            "--binlog_position",
            offset().path("pos").asText()
        };
        assertThat(answering("n\n", rig, move).status()).isEqualTo(2);
        assertThat(state()).isEqualTo(Status.State.PAUSED);
        answering("y\n", rig, move).orThrow();
        rig.sync();

        assertThat(answering("y\n", rig, "lsn", "--lsn", "5").status()).isEqualTo(2);
        rig.sync();

        rig.replica().sql("TRUNCATE app.t");
        rig.run("delete_schema_history").orThrow();
        answering("y\n", rig, "delete_offsets").orThrow();
        rig.run("start_replica").orThrow();
        rig.sync();
    }

    @Test
    void theSameAccessRulesHold() throws Exception {
        Rig rig = started(Flavor.MYSQL);
        assertThat(call("GET", "/stop", "", "Sec-Fetch-Site", "cross-site").statusCode())
                .isEqualTo(403);
        rig.product().stop();
        rig.configure("rest.api.auth.enabled", true);
        rig.configure("rest.api.auth.password", "sesame");
        rig.start();
        for (String route : List.of("GET /stop", "GET /status", "POST /lsn", "DELETE /offsets")) {
            assertThat(call(route.split(" ")[0], route.split(" ")[1], "").statusCode())
                    .as(route)
                    .isEqualTo(401);
        }
        String basic = "Basic " + Base64.getEncoder().encodeToString("admin:sesame".getBytes(UTF_8));
        assertThat(call("GET", "/status", "", "Authorization", basic).body()).contains("\"Replica_Running\":true");
    }

    @ParameterizedTest
    @EnumSource
    void metricsAndTheView(Flavor flavor) {
        Rig rig = started(flavor);
        String topic = "=\"sink-1." + flavor.pick("app", "public") + ".t\"}";
        rig.await(() -> assertThat(call("GET", "/metrics", "").body())
                .contains(
                        "clickhouse_sink_db_lag{Topic" + topic,
                        "clickhouse_sink_debezium_lag{Topic" + topic,
                        "clickhouse_sink_topics_num_records_total{topic" + topic + " 1.0",
                        "clickhouse_sink_topics_error_records_total{topic" + topic + " 0.0",
                        "clickhouse_sink_connector_uptime ",
                        "clickhouse_sink_ddl_total ",
                        "clickhouse_sink_gtid ",
                        flavor.pick("clickhouse_sink_binlog_pos{file=\"binlog.", "clickhouse_sink_records_total ")));

        String query = "SELECT offset_key, seconds_behind_source < 30, utc_time = local_time FROM " + VIEW;
        rig.await(() -> assertThat(rig.replica().sql(query))
                .isEqualTo("[\"other\",{\"server\":\"sink-2\"}]\t0\t1\n" + AltinityState.KEY + "\t1\t1"));
    }
}
