package io.lockstep.daemon.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.TcpProxy;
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
class SourceHarmTest {
    @ParameterizedTest
    @EnumSource
    void aSlowCopyOfAKeylessTableGivesWayToDdl(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
            CREATE TABLE events (n int, pad text);
            INSERT INTO events WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 900)
            SELECT i, repeat('x', 20000) FROM s""");
        rig.configure("copy.rows.per.second", 1);
        rig.launch();
        Await.until("the copy holds its lock", () -> !rig.source()
                .sql(flavor.pick(
                        "SELECT 1 FROM performance_schema.processlist WHERE info LIKE 'SELECT %FROM"
                                + " `app`.`events`%' AND user = 'repl'",
                        "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'COPY%events%'"))
                .isEmpty());

        // Far less than the quarter of an hour that the copy would take.
        rig.source()
                .sql(flavor.pick("SET lock_wait_timeout = 30", "SET lock_timeout = '30s'")
                        + "; ALTER TABLE events ADD m int");

        rig.product().kill();
        rig.configure("copy.rows.per.second", 0);
        rig.start();
    }

    @ParameterizedTest
    @EnumSource
    void aConditionThatFailsOnARowLeavesNothingBehind(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql(Orders.CREATE);
        rig.start();

        CommandResult resync = rig.run("resync", "--table", "orders", "--where", "9223372036854775800 + n > 0");
        assertThat(resync.status()).isEqualTo(2);
        assertThat(resync.err()).contains("out of range");
        rig.checkSettled();
        assertThat(rig.run("resync", "--table", "orders", "--where", "true); DELETE FROM orders; SELECT (1")
                        .status())
                .isEqualTo(2);
        assertThat(rig.source().sql("SELECT count(*) FROM orders")).isEqualTo("3");
        rig.sync();
    }

    @Test
    void itStepsAsideRatherThanCountAsASynchronousStandby() {
        try (Rig rig = Rigs.separate(Flavor.POSTGRES, "-csynchronous_commit=local")) {
            rig.start();
            rig.source().sql("ALTER SYSTEM SET synchronous_standby_names = 'ANY 1 (*)'; SELECT pg_reload_conf()");
            Http.of(rig).awaitState("halted");
            assertThat(Http.of(rig).status().path("last_error").asText()).contains("synchronous_standby_names");
            rig.await(() -> assertThat(rig.source().sql("SELECT count(*) FROM pg_stat_replication"))
                    .isEqualTo("0"));

            rig.source().sql("ALTER SYSTEM SET synchronous_standby_names = 'standby_1'; SELECT pg_reload_conf()");
            rig.await(() -> {
                rig.run("resume").orThrow();
                assertThat(Http.of(rig).state()).isEqualTo("streaming");
            });
            rig.sync();
        }
    }

    @Test
    void theServerEndsTheStreamOfAFrozenReaderByItsOwnTimeout(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        try (TcpProxy network = new TcpProxy(rig.source())) {
            rig.source().sql("ALTER DATABASE app SET wal_sender_timeout = '5s'");
            rig.routeSourceThrough(network.port());
            rig.start();
            network.stall();
            Await.until("the sender has ended", () -> rig.source()
                    .sql("SELECT count(*) FROM pg_stat_replication")
                    .equals("0"));
        }
    }

    @Test
    void aTableThatLosesItsKeyTakesUpdatesAtOnceWhileStopped(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(Orders.CREATE);
        rig.start();
        rig.product().stop();

        rig.source()
                .sql("BEGIN; ALTER TABLE orders DROP CONSTRAINT orders_pkey; UPDATE orders SET n = 0; ALTER"
                        + " TABLE orders ADD PRIMARY KEY (id); COMMIT");
        rig.start();
        rig.product().stop();
        assertThat(rig.run("teardown", "--yes").orThrow()).contains("event trigger");
        assertThat(rig.source().sql("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'lockstep%'"))
                .isEqualTo("0");
    }

    @Test
    void whilePausedItStillMeasuresTheSlotAndGuardsUpdatesWithNoTrigger(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(Orders.CREATE + "CREATE TABLE pages (id int PRIMARY KEY, pad text)");
        rig.start();
        rig.run("pause").orThrow();

        rig.source().sql("""
            DROP EVENT TRIGGER lockstep_parity__guard; ALTER TABLE orders DROP CONSTRAINT orders_pkey;
            INSERT INTO pages SELECT i, repeat('x', 1000) FROM generate_series(1, 5000) i""");
        rig.await(() -> rig.source().sql("UPDATE orders SET n = 0"));
        rig.await(() -> assertThat(
                        Http.of(rig).status().path("retained_log_bytes").asLong())
                .isGreaterThan(5_000_000));
        rig.run("resume").orThrow();
        rig.sync();
    }
}
