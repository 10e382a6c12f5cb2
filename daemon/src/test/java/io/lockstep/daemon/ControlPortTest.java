package io.lockstep.daemon;

import static io.lockstep.daemon.ControlCommandsTest.started;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeout;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.yaml.snakeyaml.Yaml;

/** Who may call, what a bad call gets, and whether the shipped descriptions match the port. */
@ExtendWith(Rigs.Shared.class)
class ControlPortTest {
    private static final String TOKEN = "open-sesame";

    @Test
    void aTokenGuardsAllButTheProbesAndThePage(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.configure("cli.token", TOKEN);
        Http stranger = Http.of(started(rig));
        Http owner = stranger.with("Authorization", "Bearer " + TOKEN);
        owner.awaitState("streaming");

        for (Http caller : List.of(
                stranger,
                stranger.with("Authorization", "Bearer " + TOKEN + "x"),
                stranger.with("Authorization", "Basic ?"))) {
            assertThat(caller.post("/api/pause").problem(401)).contains("cli.token");
            caller.get("/api/status").problem(401);
            caller.get("/metrics").problem(401);
        }
        for (String open : List.of("/", "/healthz", "/readyz")) {
            assertThat(stranger.get(open).status()).as(open).isEqualTo(200);
        }
        String basic = Base64.getEncoder().encodeToString(("anyone:" + TOKEN).getBytes(UTF_8));
        assertThat(stranger.with("Authorization", "Basic " + basic).state()).isEqualTo("streaming");
        assertThat(rig.run("pause").orThrow()).contains("is paused");
        assertThat(owner.status() + owner.get("/metrics").body() + rig.product().log())
                .doesNotContain(TOKEN, rig.source().password());
    }

    @Test
    void aPageFromAnotherOriginCannotControlThePipeline(Rigs rigs) {
        Http api = Http.of(started(rigs.fresh(Flavor.MYSQL)));
        api.awaitState("streaming");
        Map.of(
                        "Origin",
                        "http://elsewhere.example",
                        "Referer",
                        api.url() + "0/",
                        "Sec-Fetch-Site",
                        "same-site",
                        "Host",
                        "elsewhere.example:" + api.port())
                .forEach((header, value) -> {
                    Http.Reply reply = api.with(header, value).post("/api/pause");
                    reply.problem(403);
                    assertThat(reply.head()).doesNotContain("Access-Control");
                });
        api.get("/api/pause").problem(405);
        assertThat(api.state()).isEqualTo("streaming");

        Http ownPage = api.with("Origin", api.url()).with("Sec-Fetch-Site", "same-origin");
        assertThat(ownPage.post("/api/pause").ok().path("state").asText()).isEqualTo("paused");
    }

    @Test
    void aCommandDoesNotControlAnotherPipelineOnItsPort(Rigs rigs) {
        Rig rig = started(rigs.fresh(Flavor.MYSQL));
        rig.configure("name", "other");
        CommandResult pause = rig.run("pause");
        assertThat(pause.status()).isEqualTo(2);
        assertThat(pause.err()).contains("'parity'", "'other'", "cli.port");
        Http.of(rig).awaitState("streaming");
    }

    @Test
    void aBadRequestIsToldWhy(Rigs rigs) {
        Http api = Http.of(started(rigs.fresh(Flavor.MYSQL)));
        Map.of(
                        "{", "not JSON",
                        "[]", "JSON object",
                        "null", "JSON object",
                        "{} {}", "JSON object",
                        "{\"postion\": 1}", "unknown field 'postion'",
                        "{\"accept_gap\": \"perhaps\"}", "'accept_gap' has the wrong type",
                        "{\"accept_gap\": 7}", "'accept_gap' has the wrong type",
                        "{\"position\": 1, \"position\": 2}", "Duplicate")
                .forEach((body, why) ->
                        assertThat(api.post("/api/restart", body).problem(400)).contains(why));
        for (String position : List.of("{}", "[]", "\" \"", "true", "1.5", "{\"gtids\": null}")) {
            assertThat(api.post("/api/restart", "{\"position\": " + position + "}")
                            .problem(422))
                    .contains("position");
        }
        api.post("/api/restart", " ".repeat((1 << 20) + 1)).problem(413);
        api.get("/api/nothing").problem(404);
        assertThat(api.post("/api/skip-ddl").problem(422)).contains("halted");
    }

    @Test
    void unfinishedRequestsStarveNoPort(Rigs rigs) throws IOException {
        Rig rig = started(rigs.fresh(Flavor.MYSQL));
        Http api = Http.of(rig);
        Http metrics = Http.of(rig, "metrics.port");
        api.awaitState("streaming");
        String head = "POST /api/verify HTTP/1.1\r\nHost: localhost\r\n";
        List<Socket> clients = new ArrayList<>();
        try {
            for (String unfinished : List.of("", head, head + "Content-Length: 100\r\n\r\n{")) {
                for (int i = 0; i < 150; i++) {
                    clients.add(sending(api, unfinished));
                    clients.add(sending(metrics, unfinished));
                }
            }
            assertTimeout(Duration.ofSeconds(15), () -> {
                api.get("/healthz").ok();
                api.post("/api/resync", "{\"tables\": []}").ok();
                assertThat(metrics.get("/metrics").status()).isEqualTo(200);
                assertThat(clients.get(0).getInputStream().read()).isEqualTo(-1);
            });
        } finally {
            for (Socket client : clients) {
                client.close();
            }
        }
        assertThat(api.with("Cookie", "x".repeat(8 << 10)).get("/healthz").status())
                .isEqualTo(431);
        String chunk = "Transfer-Encoding: chunked\r\n\r\n200000\r\n" + " ".repeat((1 << 20) + (16 << 10));
        try (Socket endless = sending(api, head + chunk)) {
            assertThat(new String(endless.getInputStream().readNBytes(12), UTF_8))
                    .isEqualTo("HTTP/1.1 413");
        }
        assertThat(rig.product().log()).doesNotContain("/api/verify failed");
    }

    @Test
    void aBodyMayComeFromAWindowsEditor(Rigs rigs) {
        Http api = Http.of(started(rigs.fresh(Flavor.MYSQL)));
        String body = "{\"position\": " + api.post("/api/pause").ok().path("position") + "}\r\n";
        api.post("/api/restart", "\uFEFF" + body).ok();
        api.send("POST", "/api/restart", body.getBytes(UTF_16)).ok();
    }

    @Test
    void theDashboardAndTheAlertsNameOnlyMetricsThatExist(Rigs rigs) throws IOException {
        Rig rig = started(rigs.fresh(Flavor.MYSQL));
        Http metrics = Http.of(rig, "metrics.port");
        Http.of(rig).awaitState("streaming");
        String scrape = metrics.get("/metrics").body();

        // One metric has series only while a table is set aside.
        rig.replica().sql("CREATE VIEW app.blocked AS SELECT 1");
        rig.source().sql("CREATE TABLE blocked (id int PRIMARY KEY)");
        rig.await(() -> assertThat(metrics.get("/metrics").body()).contains("lockstep_table_set_aside{"));
        String withTable = metrics.get("/metrics").body();
        for (String file : List.of("alerts.yml", "dashboard.json")) {
            assertThat(Pattern.compile("\\b(lockstep|jvm|process)_\\w+")
                            .matcher(Files.readString(Path.of("src/dist/monitoring", file)))
                            .results()
                            .map(MatchResult::group))
                    .hasSizeGreaterThan(5)
                    .allSatisfy(name -> assertThat(withTable).containsPattern("(?m)^" + name + "[{ ]"));
        }
        assertThat(scrape)
                .contains("lockstep_state{pipeline=\"parity\",state=\"streaming\"} 1.0")
                .contains("lockstep_tables{pipeline=\"parity\"} 2.0")
                .contains("lockstep_rows_total{path=\"copy\",pipeline=\"parity\"} 4.0")
                .containsPattern("lockstep_table_rows_total\\{pipeline=\"parity\",table=\"\\w+.orders\"} 3.0");
        assertThat(Http.of(rig).get("/metrics").body()).contains("lockstep_lag_seconds");
        metrics.post("/api/pause").problem(404);
    }

    @Test
    void theOpenApiFileDescribesThePort(Rigs rigs) {
        Http api = Http.of(started(rigs.fresh(Flavor.MYSQL)));
        JsonNode description = new ObjectMapper()
                .valueToTree(new Yaml().load(api.get("/openapi.yaml").body()));
        api.awaitState("streaming");

        JsonNode status = api.status();
        Map.of("Status", status, "Table", status.at("/tables/0"), "Status/properties/counts", status.path("counts"))
                .forEach((schema, value) -> assertThat(names(value))
                        .isEqualTo(names(description.at("/components/schemas/" + schema + "/properties"))));
        description.path("paths").forEachEntry((path, methods) -> {
            for (String method : names(methods)) {
                // A body that is no JSON: the route is found, and does no lengthy work.
                Http.Reply reply = api.send(method.toUpperCase(Locale.ROOT), path, "?".getBytes(UTF_8));
                assertThat(reply.status()).as("%s %s", method, path).isNotIn(404, 405, 500);
            }
        });
    }

    private static Socket sending(Http to, String text) throws IOException {
        Socket client = new Socket(Ports.LOOPBACK, to.port());
        client.getOutputStream().write(text.getBytes(UTF_8));
        return client;
    }

    private static List<String> names(JsonNode object) {
        return object.propertyStream().map(Map.Entry::getKey).toList();
    }
}
