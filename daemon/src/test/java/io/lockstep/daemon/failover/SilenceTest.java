package io.lockstep.daemon.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.model.concurrent.Watchdog;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Connections that stay open and carry nothing, as behind a load balancer that has forgotten them. */
@ExtendWith(Rigs.Shared.class)
@Execution(ExecutionMode.CONCURRENT)
class SilenceTest {
    private static final Duration PATIENCE = Await.PATIENCE.multipliedBy(2);

    @ParameterizedTest
    @CsvSource({"MYSQL, `n` FROM `app`.`orders`", "POSTGRES, COPY (SELECT", "POSTGRES, START_REPLICATION"})
    void oneSilentConnectionIsGivenUp(Flavor flavor, String request, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        try (TcpProxy network = new TcpProxy(rig.source())) {
            rig.source().sql(Orders.CREATE);
            rig.routeSourceThrough(network.port());
            network.silenceOn(request);
            rig.launch();
            rig.writeMark();
            rig.await(PATIENCE, rig::checkEqual);
            assertThat(network.silenced()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void whileNothingMovesItIsNotReady(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        try (TcpProxy network = flavor == Flavor.MYSQL ? new TcpProxy(rig.replica()) : new TcpProxy(rig.source())) {
            flavor.<IntConsumer>pick(rig::routeReplicaThrough, rig::routeSourceThrough)
                    .accept(network.port());
            rig.start();

            network.silenceNew(true);
            network.silence();
            rig.writeMark();
            rig.await(() -> assertThat(Http.of(rig).get("/readyz").status()).isEqualTo(503));
            assertThat(Http.of(rig).state()).isEqualTo("retrying");

            network.silenceNew(false);
            rig.await(PATIENCE, rig::checkEqual);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLongQueryThatIsAliveIsNotCut(Flavor flavor, Rigs rigs) throws SQLException {
        Rig rig = rigs.fresh(flavor);
        if (flavor == Flavor.MYSQL) {
            rig.source().sql(Orders.CREATE);
        }
        // A copy waits for MySQL's table lock, and a new slot for PostgreSQL's open transaction.
        try (Connection blocker = rig.source().connect();
                Statement statement = blocker.createStatement()) {
            statement.execute(flavor.pick("LOCK TABLES orders WRITE", "BEGIN; SELECT pg_current_xact_id()"));
            rig.launch();
            Await.pause(Watchdog.INTERVAL.multipliedBy(4));
        }
        rig.sync();
        assertThat(Http.of(rig).count("errors")).as(rig.product().log()).isZero();
    }
}
