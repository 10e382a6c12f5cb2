package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A stop or a pause that is asked for in the middle of a transaction. */
@ExtendWith(Rigs.Shared.class)
class CleanStopTest {
    @ParameterizedTest
    @EnumSource
    void aStopWaitsForTheEndOfTheTransactionSoThatNoneOfItIsReplayed(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        try (TcpProxy network = new TcpProxy(rig.replica())) {
            startBehind(network, rig);
            network.delay(Duration.ofMillis(50));
            beginStreaming(rig, 100);
            rig.product().stop();

            assertThat(rows(rig)).isEqualTo(100);
            String versions = "SELECT sum(_version) FROM app.pages FINAL";
            String written = rig.replica().sql(versions);
            network.delay(Duration.ZERO);
            rig.start();
            assertThat(rig.replica().sql(versions)).isEqualTo(written);
        }
    }

    @Test
    void aPauseDoesNotWaitOutALongTransaction(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        try (TcpProxy network = new TcpProxy(rig.replica())) {
            startBehind(network, rig);
            network.delay(Duration.ofMillis(350));
            beginStreaming(rig, 400);
            Http.of(rig).post("/api/pause").ok();

            assertThat(rows(rig)).isLessThan(400);
            network.delay(Duration.ZERO);
            Http.of(rig).post("/api/resume").ok();
            rig.sync();
        }
    }

    /** With so small a buffer, each MiB of the stream takes a round trip. */
    private static void startBehind(TcpProxy network, Rig rig) {
        rig.source()
                .sql("CREATE TABLE pages (id int PRIMARY KEY, body %s)"
                        .formatted(rig.flavor().pick("mediumtext", "text")));
        rig.configure("buffer.max.bytes", "1MiB");
        rig.routeReplicaThrough(network.port());
        rig.start();
        rig.await(rig::checkSettled);
    }

    /** Returns once the first rows of one transaction have arrived. Ten of them fill the buffer. */
    private static void beginStreaming(Rig rig, int rows) {
        rig.source().sql("""
                INSERT INTO pages WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < %d)
                SELECT id, repeat('x', 100000) FROM ids""".formatted(rows));
        rig.await(() -> assertThat(rows(rig)).isPositive());
    }

    private static int rows(Rig rig) {
        return Integer.parseInt(rig.replica().sql("SELECT count() FROM app.pages FINAL"));
    }
}
