package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Installation;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.Child;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What only a real process shows: signals, exit statuses, the log's stream, and a second instance. */
@ExtendWith(Rigs.Shared.class)
@Isolated
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ProcessIT {
    private static final int ENDED_BY_SIGTERM = 143;

    @AutoClose
    private final Installation installed = new Installation();

    @AfterEach
    void endProcesses() {
        installed.killAll();
    }

    @ParameterizedTest
    @EnumSource
    void sigtermDrainsSoThatNothingIsReplayed(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        Child daemon = streaming(rig);
        rig.replica().sql("SYSTEM STOP MERGES app.orders");
        try (Orders orders = new Orders(rig)) {
            rig.await(() -> assertThat(Http.of(rig).count("streamed_rows")).isGreaterThan(100));
            daemon.signal("TERM");
            assertThat(installed.exitStatus(daemon)).isEqualTo(ENDED_BY_SIGTERM);
        }
        assertThat(installed.log(daemon).lines())
                .allMatch(line -> line.matches("[-\\d]+ [:.\\d]+ (INFO |WARN .* Fix: ).*"));

        installed.start(rig.configFile());
        rig.sync();
        // No two changes to the orders leave the same row, and no merge has hidden one.
        String repeated = "SELECT id, n, is_deleted FROM app.orders GROUP BY ALL HAVING count() > 1";
        assertThat(rig.replica().sql(repeated)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "MYSQL,    database.password,          wrong-secret, database.password",
        "POSTGRES, database.password,          wrong-secret, database.password",
        "POSTGRES, database.dbname,            missing,      database.dbname",
        "MYSQL,    clickhouse.server.password, wrong-secret, clickhouse.server.password",
        "MYSQL,    database.port,              many,         database.port",
        "MYSQL,    cli.address,                0.0.0.0,      cli.token"
    })
    void aRefusedStartSaysWhyOnceAndExitsTwo(Flavor flavor, String key, String value, String hint, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.configure(key, value);
        assertThat(refusal(rig)).contains(hint).doesNotContain("wrong-secret");
    }

    @Test
    void aHeapThatRunsOutExitsThree() {
        List<String> command = List.of("env", "JAVA_OPTS=-Xmx4m", "bin/lockstep", "--help");

        assertThat(installed.exitStatus(installed.start(command))).isEqualTo(3);
    }

    @Test
    void aReadOnlyClickHouseIsWaitedForWithTheFix(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.configure("clickhouse.server.user", "reader");
        Child daemon = installed.start(rig.configFile());
        rig.await(() -> assertThat(installed.log(daemon)).contains("Retrying", "'reader'", "readonly = 0"));
    }

    @Test
    void anUnsuitableSourceIsRefusedWithTheStatementThatFixesIt(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("SET GLOBAL binlog_format = STATEMENT");
        assertThat(refusal(rig)).contains("binlog_format = ROW");
    }

    @Test
    void jsonLogsAreOneObjectALineToTheLast(Rigs rigs) throws Exception {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.configure("log.format", "json");
        Child daemon = streaming(rig);
        rig.source().sql("CREATE TABLE `say \"hi\"\nthere` (id int PRIMARY KEY)");
        rig.await(() -> assertThat(installed.log(daemon)).contains("say \\\"hi\\\""));
        daemon.signal("TERM");
        installed.exitStatus(daemon);
        rig.configure("database.password", "wrong-secret");
        Child refused = installed.start(rig.configFile());
        assertThat(installed.exitStatus(refused)).isEqualTo(2);

        assertThat(installed.log(refused)).contains("database.password");
        for (String line : (installed.log(daemon) + installed.log(refused)).split("\n")) {
            JsonNode entry = new ObjectMapper().readTree(line);
            assertThat(List.of("@timestamp", "log.level", "message")).as(line).allMatch(entry::hasNonNull);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStandbyWithTheSameFileTakesOverWithinTenSeconds(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        Child leader = streaming(rig);
        Child standby = installed.start(rig.configFile());
        rig.await(() -> assertThat(installed.log(standby)).contains("Standing by"));
        try (Orders orders = new Orders(rig)) {
            rig.await(() -> assertThat(Http.of(rig).count("streamed_rows")).isGreaterThan(100));
            leader.kill();
            rig.writeMark();
            rig.await(Duration.ofSeconds(10), rig::checkMark);
        }
        rig.sync();
        Http.of(rig).awaitState("streaming");
        assertThat(Http.of(rig).rowsRead()).isZero();
        assertThat(Http.of(rig).status().path("events").toString()).contains("failover", "taken over as the leader");
    }

    @ParameterizedTest
    @EnumSource
    void aFrozenLeaderThatWakesWritesNothingAndStandsBy(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        Child frozen = streaming(rig);
        Http first = Http.of(rig);
        rig.configure("cli.port", Ports.free());
        Child successor = installed.start(rig.configFile());
        Http second = Http.of(rig);
        second.awaitState("standby");
        second.get("/readyz").problem(503);
        assertThat(second.post("/api/pause").problem(422)).contains("standby");

        try (Orders orders = new Orders(rig)) {
            rig.await(() -> assertThat(first.count("streamed_rows")).isGreaterThan(100));
            frozen.signal("STOP");
            second.awaitState("streaming");
        }
        rig.source().sql("DELETE FROM orders WHERE id > 1000; UPDATE orders SET n = -1");
        rig.sync();
        String newest = rig.replica().sql("SELECT max(_version) FROM app.orders");
        frozen.signal("CONT");
        first.awaitState("standby");
        rig.await(() -> assertThat(first.status().path("lag_seconds").isNull()).isTrue());
        assertThat(rig.replica().sql("SELECT max(_version) FROM app.orders")).isEqualTo(newest);
        assertThat(second.state()).isEqualTo("streaming");
        rig.sync();

        successor.signal("TERM");
        first.awaitState("streaming");
        rig.source().sql("UPDATE orders SET n = -2");
        rig.sync();
    }

    @Test
    void manyThreadsCopyAndVerifyLargeRowsInTheShippedHeap(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.configure("copy.threads", 8);
        for (int i = 0; i < 8; i++) {
            rig.source().sql("""
                    SET sql_log_bin = 0; CREATE TABLE t# (id int PRIMARY KEY, c longtext);
                    INSERT INTO t# VALUES (1, repeat('a', 16e6)), (2, repeat('b', 16e6)); ANALYZE TABLE t#""".replace("#", Integer.toString(i)));
        }
        Child daemon = installed.start(rig.configFile());
        Await.untilAsserted(
                () -> assertThat(Http.of(rig).state()).as(installed.log(daemon)).isEqualTo("streaming"));
        CommandResult verified = installed.run(
                installed.lockstep("verify", "-c", rig.configFile().toString()));

        assertThat(verified.orThrow()).contains("Equal: 17 rows in 9 tables");
    }

    @ParameterizedTest
    @EnumSource
    void theFlightRecorderRunsWithTheClassArchive(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        List<String> command = new ArrayList<>(List.of("env", "JAVA_OPTS=-XX:StartFlightRecording"));
        command.addAll(installed.lockstep("run", "-c", rig.configFile().toString()));
        Child daemon = installed.start(command);

        Await.untilAsserted(() -> {
            assertThat(daemon.isAlive()).as(installed.log(daemon)).isTrue();
            assertThat(Http.of(rig).state()).isEqualTo("streaming");
        });
    }

    @Test
    void teardownAsksFirst(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        Child daemon = streaming(rig);
        daemon.signal("TERM");
        installed.exitStatus(daemon);
        List<String> teardown =
                installed.lockstep("teardown", "-c", rig.configFile().toString());
        String slots = "SELECT count(*) FROM pg_replication_slots";

        assertThat(CommandResult.of(teardown, Path.of("."), "").status()).isEqualTo(2);
        assertThat(rig.source().sql(slots)).isEqualTo("1");
        assertThat(CommandResult.of(teardown, Path.of("."), "yes\n").orThrow())
                .contains("[y/N]", "Left the saved state");
        assertThat(rig.source().sql(slots)).isEqualTo("0");
        assertThat(CommandResult.of(teardown, Path.of("."), "y\ny\n").orThrow()).contains("Removed the saved state");
        assertThat(rig.replica().sql("SELECT count() FROM lockstep.state")).isEqualTo("0");
    }

    private Child streaming(Rig rig) {
        rig.source().sql(Orders.CREATE);
        Child daemon = installed.start(rig.configFile());
        Await.untilAsserted(
                () -> assertThat(Http.of(rig).state()).as(installed.log(daemon)).isEqualTo("streaming"));
        rig.sync();
        return daemon;
    }

    /** The log's one line above INFO. */
    private String refusal(Rig rig) {
        Child daemon = installed.start(rig.configFile());
        assertThat(installed.exitStatus(daemon)).as(installed.log(daemon)).isEqualTo(2);
        List<String> said = installed
                .log(daemon)
                .lines()
                .filter(line -> !line.contains(" INFO ") && !line.startsWith("The configuration in "))
                .toList();
        assertThat(said).hasSize(1);
        return said.get(0);
    }
}
