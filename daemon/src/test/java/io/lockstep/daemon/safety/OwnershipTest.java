package io.lockstep.daemon.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.Daemon;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rigs.Shared.class)
@Execution(ExecutionMode.CONCURRENT)
class OwnershipTest {
    @ParameterizedTest
    @EnumSource
    void anUnrelatedSourceIsRefusedUntilItIsAccepted(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql(Orders.CREATE);
        rig.start();
        rig.product().stop();
        String state = rig.replica().sql("SELECT max(version) FROM lockstep.state");
        try (SourceServer other = flavor.start()) {
            other.sql("CREATE TABLE parity_mark (id int PRIMARY KEY, n int NOT NULL); INSERT INTO"
                    + " parity_mark VALUES (1, 0)");
            rig.configureHosts(other);

            assertThat(refusal(rig)).contains(":" + rig.source().port(), ":" + other.port(), "accept-source");
            assertThat(rig.run("teardown", "--state", "--yes").err()).contains("is unrelated");
            assertThat(rig.replica().sql("SELECT max(version) FROM lockstep.state"))
                    .isEqualTo(state);
            rig.checkEqual();

            rig.run("accept-source", "--yes").orThrow();
            rig.pointAt(other);
            rig.start();
            rig.product().stop();
        }
    }

    @Test
    void aSecondPipelineIsRefusedUntilItAdoptsTheTables(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(Orders.CREATE);
        rig.configure("consistent.tables", "orders");
        rig.start();
        rig.run("wait").orThrow();
        rig.product().stop();

        rig.configure("name", "second");
        assertThat(refusal(rig)).contains("'parity'", "'second'", "adopt-tables");
        assertThat(rig.run("check").out()).contains("is written by the pipeline 'parity'");
        assertThat(rig.source().sql("SELECT slot_name FROM pg_replication_slots"))
                .isEqualTo("lockstep_parity");

        assertThat(rig.run("adopt-tables", "--yes").orThrow()).contains("Adopted app.orders");
        rig.start();
        rig.run("wait").orThrow();
        rig.product().stop();
        rig.configure("name", "parity");
        assertThat(refusal(rig)).contains("is written by the pipeline 'second'");
    }

    @Test
    void twoDaemonsOnTwoServersOfOneClusterHaveOneLeader() {
        try (Rig rig = Rigs.separate(Flavor.MYSQL);
                SourceServer replica = rig.source().startStandby()) {
            rig.start();
            Http first = Http.of(rig);
            rig.configureHosts(replica);
            rig.configure("cli.port", Ports.free());
            rig.configure("metrics.port", Ports.free());
            try (Daemon second = Daemon.start(rig.configFile())) {
                Http.of(rig).awaitState("standby");
                assertThat(first.state()).isEqualTo("streaming");

                rig.product().kill();
                Http.of(rig).awaitState("streaming");
                rig.sync();
            }
        }
    }

    @Test
    void aDaemonThatReachesOnlyAStandbyMakesWay() {
        try (Rig rig = Rigs.separate(Flavor.POSTGRES);
                SourceServer standby = rig.source().startStandby()) {
            rig.configureHosts(standby);
            try (Daemon stuck = Daemon.start(rig.configFile())) {
                Http.of(rig).awaitState("retrying");
                rig.configureHosts(rig.source());
                rig.configure("cli.port", Ports.free());
                rig.configure("metrics.port", Ports.free());
                rig.start();
            }
        }
    }

    @Test
    void anotherConsumersSlotIsLeftAsItIs(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("SELECT pg_create_logical_replication_slot('theirs', 'pgoutput')");
        String place = "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = 'theirs'";
        String before = rig.source().sql(place);

        rig.configure("slot.name", "theirs");
        assertThat(refusal(rig)).contains("theirs", "slot.name");
        assertThat(rig.run("teardown", "--yes").status()).isEqualTo(2);

        rig.configure("slot.name", "ours");
        rig.start();
        rig.product().stop();
        rig.configure("slot.name", "theirs");
        assertThat(refusal(rig)).contains("theirs", "slot.name");
        assertThat(rig.source().sql(place)).isEqualTo(before);

        rig.replica().reset();
        rig.configure("slot.name", "ours");
        rig.start();
    }

    private static String refusal(Rig rig) {
        rig.product().clearLog();
        rig.launch();
        Await.until(
                "it is refused",
                () -> rig.product().hasDied() && rig.product().log().contains("Refusal"));
        rig.product().kill();
        return rig.product().log();
    }
}
