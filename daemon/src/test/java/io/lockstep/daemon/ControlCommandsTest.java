package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Status, pause, resume, reload and halts, through the API and the commands. */
@ExtendWith(Rigs.Shared.class)
class ControlCommandsTest {
    /** Long enough for a row to arrive many times over, were it on its way. */
    private static final Duration A_WHILE = Duration.ofSeconds(2);

    @ParameterizedTest
    @EnumSource
    void theStatusIsTrueOnAnIdleSource(Flavor flavor, Rigs rigs) {
        Rig rig = started(rigs.fresh(flavor));
        Http api = Http.of(rig);
        api.awaitState("streaming");
        Await.pause(A_WHILE.multipliedBy(2));

        rig.await(
                () -> assertThat(api.status().path("lag_seconds").asDouble(-1)).isBetween(0.0, 2.0));
        JsonNode status = api.status();
        assertThat(status.path("position").has(flavor.pick("gtids", "lsn"))).isTrue();
        assertThat(status.path("position_text").asText())
                .matches(flavor.pick("[\\w-]+\\.\\d+:\\d+, GTID \\S+", "LSN \\p{XDigit}+/\\p{XDigit}+"));
        assertThat(status.path("retained_log_bytes").isIntegralNumber()).isEqualTo(flavor == Flavor.POSTGRES);
        assertThat(status.path("last_error").isNull()).isTrue();
        ObjectNode table = (ObjectNode) status.at("/tables/0");
        assertThat(table.remove("lag_seconds").asDouble(-1))
                .isCloseTo(status.path("lag_seconds").asDouble(), within(1.0));
        assertThat(table.remove("stored_rows").asLong()).isEqualTo(3);
        assertThat(table.toString()).isEqualTo("""
            {"name":"%s.orders","replica":"app.orders","state":"streaming","error":null,"rows":3,\
            "last_change_at":null,"errors":0,"debts":[],"last_verification":null}\
            """.formatted(flavor.pick("app", "public")));
        api.get("/readyz").ok();
    }

    @Test
    void theStatusNamesTheRowThatWidenedAColumn(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("""
                CREATE TABLE t (id int, who varchar(9), born date, died date, PRIMARY KEY (id, who));
                INSERT INTO t VALUES (1, 'Ada', '1915-12-10', NULL), (2, 'Euler', '1707-04-15', NULL)
                """);
        rig.start();
        rig.source().sql("UPDATE t SET died = '2852-11-27' WHERE id = 1");

        rig.await(() -> assertThat(rig.run("status").out())
                .containsPattern("Column born of app.t .* Nullable.DateTime64.* key id = 2, who = Euler")
                .containsPattern("Column died of app.t .* key id = 1, who = Ada"));
        assertThat(rig.product().log()).contains("Column born").doesNotContain("Euler");
    }

    @ParameterizedTest
    @EnumSource
    void aPauseSurvivesARestart(Flavor flavor, Rigs rigs) {
        Rig rig = started(rigs.fresh(flavor));
        Http api = Http.of(rig);
        api.awaitState("streaming");
        assertThat(rig.run("pause").orThrow()).startsWith("parity is paused, at {");
        JsonNode position = api.post("/api/pause").ok().path("position");
        rig.source().sql("INSERT INTO orders VALUES (4, 40)");

        rig.product().kill();
        rig.launch();
        api.awaitState("paused");
        Await.pause(A_WHILE);
        assertThat(api.status().path("position")).isEqualTo(position);
        assertThat(api.status().path("tables")).hasSize(2);
        assertThat(api.get("/readyz").problem(503)).contains("paused");
        assertThat(rig.replica().sql("SELECT count() FROM app.orders FINAL")).isEqualTo("3");

        rig.run("resume").orThrow();
        api.post("/api/resume").ok();
        rig.sync();
        assertThat(api.rowsRead()).isZero();
        rig.product().kill();
        rig.start();
    }

    @Test
    void aPauseReturnsOnceAllIsWrittenAndTheLagGrows(Rigs rigs) {
        Rig rig = started(rigs.fresh(Flavor.MYSQL));
        Http api = Http.of(rig);
        try (Orders orders = new Orders(rig)) {
            rig.await(() -> assertThat(api.count("streamed_rows")).isGreaterThan(100));
            JsonNode paused = api.post("/api/pause").ok();
            String newest = rig.replica().sql("SELECT max(_version) FROM app.orders");
            Await.pause(A_WHILE);

            assertThat(rig.replica().sql("SELECT max(_version) FROM app.orders"))
                    .isEqualTo(newest);
            assertThat(api.status().path("position")).isEqualTo(paused.path("position"));
            assertThat(api.status().path("lag_seconds").asDouble()).isGreaterThan(A_WHILE.toSeconds());
            api.post("/api/resume").ok();
        }
        rig.sync();
    }

    @ParameterizedTest
    @EnumSource
    void callsAtTheSameTimeAreSafe(Flavor flavor, Rigs rigs) {
        Rig rig = started(rigs.fresh(flavor));
        Http api = Http.of(rig);
        List<String> verbs = List.of("pause", "resume", "restart", "reload");
        try (Orders orders = new Orders(rig)) {
            IntStream.range(0, 16)
                    .mapToObj(call -> CompletableFuture.supplyAsync(
                            () -> api.post("/api/" + verbs.get(call % verbs.size())), task -> new Thread(task).start()))
                    .toList()
                    .forEach(reply -> reply.join().ok());
            api.post("/api/resume").ok();
        }
        rig.sync();
        assertThat(api.count("errors")).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aReloadAppliesTableListsAndNamesTheRest(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1), (2)");
        rig.source().sql(Orders.CREATE);
        rig.configure("table.exclude.list", ".*[.]late");
        rig.launch();
        Http api = Http.of(rig);
        api.awaitState("streaming");
        assertThat(rig.replica().sql("EXISTS app.late")).isEqualTo("0");
        assertThat(rig.run("reload").orThrow()).isEqualToIgnoringNewLines("Applied: nothing");

        rig.configure("table.exclude.list", ".*[.]other");
        rig.configure("insert.threads", 7);
        CommandResult reload = rig.run("reload");
        assertThat(reload.status()).isEqualTo(1);
        assertThat(reload.out().lines())
                .containsExactly("Applied: table.exclude.list", "Restart the process to apply: insert.threads");
        rig.sync();

        rig.configure("table.exclude.list", "(");
        rig.configFile();
        assertThat(api.post("/api/reload").problem(422)).contains("table.exclude.list");
        rig.source().sql("INSERT INTO late VALUES (3)");
        rig.sync();

        rig.configure("table.exclude.list", ".*[.]orders");
        rig.configFile();
        api.post("/api/reload").ok();
        rig.await(() -> assertThat(api.status().path("tables").findValuesAsText("replica"))
                .containsExactly("app.late", "app.parity_mark"));
        assertThat(rig.replica().sql("SELECT count() FROM app.orders FINAL")).isEqualTo("3");
    }

    @Test
    void aReloadLiftsTheThrottleOfACopyUnderWay(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(Orders.CREATE + "INSERT INTO orders SELECT g, g FROM generate_series(4, 60000) g; ANALYZE");
        rig.configure("copy.rows.per.second", 200);
        rig.launch();
        Http api = Http.of(rig);
        rig.await(() -> assertThat(api.status().at("/tables/0/state").asText()).isEqualTo("copying"));
        rig.await(() -> assertThat(
                        api.status().at("/tables/0/debts/0/rows_estimated").asLong())
                .isGreaterThanOrEqualTo(60_000));
        assertThat(api.state()).isEqualTo("copying");

        rig.configure("copy.rows.per.second", 0);
        assertThat(rig.run("reload").orThrow()).contains("Applied: copy.rows.per.second");
        rig.sync();
    }

    @ParameterizedTest
    @EnumSource
    void aHaltKeepsTheApiUpAndResumeTriesAgain(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        // No backfill would bring back a row that came and went, so the table cannot be set aside.
        rig.configure("ignore_delete", true);
        started(rig);
        Http api = Http.of(rig);
        rig.replica().sql("ALTER TABLE app.orders ADD CONSTRAINT few CHECK id != 44");
        rig.source().sql("INSERT INTO orders VALUES (44, 0)");

        api.awaitState("halted");
        api.get("/healthz").ok();
        assertThat(api.get("/readyz").problem(503)).contains("halted");
        CommandResult status = rig.run("status");
        assertThat(status.status()).isEqualTo(1);
        assertThat(status.out()).containsPattern("Last error .*app\\.orders.*Constraint `few`");

        assertThat(api.status().required("can_skip_ddl").asBoolean()).isFalse();

        long errors = api.count("errors");
        api.post("/api/resume");
        rig.await(() -> assertThat(api.count("errors")).isGreaterThan(errors));
        api.awaitState("halted");

        rig.replica().sql("ALTER TABLE app.orders DROP CONSTRAINT few");
        api.post("/api/resume").ok();
        rig.sync();
        api.get("/readyz").ok();

        rig.replica().sql("CREATE MATERIALIZED VIEW app.local_n ENGINE Null AS SELECT n FROM app.orders");
        rig.source().sql("ALTER TABLE orders DROP n");
        rig.await(() -> assertThat(api.status().path("can_skip_ddl").asBoolean())
                .as("%s", api.status())
                .isTrue());
    }

    @Test
    void skipDdlPassesOverTheStatementAndCopiesItsTable(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        // The copy would not bring back rows that came and went, so the operator decides.
        rig.configure("ignore_delete", true);
        started(rig);
        Http api = Http.of(rig);
        api.awaitState("streaming");
        long copied = api.rowsRead();
        // MySQL takes an attribute any number of times; Lockstep's parser bounds the length of a statement.
        rig.source().sql("ALTER TABLE orders ADD m int DEFAULT 7" + " NULL".repeat(500_001));
        rig.source().sql("INSERT INTO orders VALUES (4, 40, 4)");
        api.awaitState("halted");
        assertThat(api.status().path("last_error").asText()).contains("ALTER TABLE orders", "skip-ddl");

        rig.run("skip-ddl").orThrow();
        rig.sync();
        api.awaitState("streaming");
        assertThat(api.rowsRead()).isEqualTo(copied + 4);
    }

    @Test
    void anOutageShowsAndCountsNoRowUntilItIsAcknowledged(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        Http api = Http.of(rig);
        try (TcpProxy network = new TcpProxy(rig.replica())) {
            rig.routeReplicaThrough(network.port());
            started(rig);
            api.post("/api/pause").ok();
            long before = api.count("streamed_rows");
            api.post("/api/resume").ok();
            api.awaitState("streaming");

            network.stall();
            rig.source().sql("INSERT INTO orders VALUES (4, 40), (5, 50)");
            rig.await(() ->
                    assertThat(api.status().path("lag_seconds").asDouble()).isGreaterThan(3));
            assertThat(api.count("streamed_rows")).isEqualTo(before);
            network.resume();
            rig.await(() -> assertThat(api.count("streamed_rows")).isEqualTo(before + 2));
        }
        rig.writeMark();
        api.awaitState("retrying");
        assertThat(api.status().path("last_error").asText()).contains("ClickHouse at " + Ports.LOOPBACK);
        api.get("/readyz").problem(503);
        assertThat(api.post("/api/pause").problem(503)).contains("ClickHouse");
    }

    static Rig started(Rig rig) {
        rig.source().sql(Orders.CREATE);
        rig.start();
        return rig;
    }
}
