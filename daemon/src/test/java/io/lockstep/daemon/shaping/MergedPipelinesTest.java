package io.lockstep.daemon.shaping;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.Daemon;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rigs.Shared.class)
class MergedPipelinesTest {
    @ParameterizedTest
    @EnumSource
    void twoPipelinesMergeIntoOneTable(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        String schema = flavor.pick("app", "public");
        rig.source().sql("""
                CREATE TABLE east (id int PRIMARY KEY, cents int);
                CREATE TABLE west (id int PRIMARY KEY, cents int, coupon int);
                INSERT INTO east VALUES (1, 10);
                INSERT INTO west VALUES (1, 100, 1)""");
        rig.configure("databases.app.tables.*st.merge_into", "sales.orders");
        rig.configure("table.include.list", schema + ".east");
        rig.launch();
        rig.configure("name", "second");
        rig.configure("table.include.list", schema + ".west");
        rig.configure("cli.port", Ports.free());
        rig.configure("metrics.port", Ports.free());

        Daemon second = Daemon.start(rig.configFile());
        try {
            expect(rig, "parity/" + schema + ".east\t10\t\\N\nsecond/" + schema + ".west\t100\t1");
            rig.source().sql("TRUNCATE west; UPDATE east SET cents = 11");
            expect(rig, "parity/" + schema + ".east\t11\t\\N");
        } finally {
            second.abort();
        }
    }

    @Test
    void aMergedTableIsRightOnAShardedClickHouse(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.shard();
        rig.source().sql("""
                CREATE TABLE east (id int PRIMARY KEY, cents int, spare int);
                CREATE TABLE west (id int PRIMARY KEY, cents bigint, coupon int);
                INSERT INTO east VALUES (1, 10, 0), (2, 20, 0);
                INSERT INTO west VALUES (1, 100, 1)""");
        rig.configure("databases.app.tables.*st.merge_into", "sales.orders");
        rig.configure("table.exclude.list", "parity_mark");
        rig.launch();
        String sums =
                "SELECT _source, count(), sum(cents), count(coupon) FROM sales.orders FINAL GROUP BY 1 ORDER BY 1";
        rig.await(() ->
                assertThat(rig.replica().sql(sums)).isEqualTo("parity/app.east\t2\t30\t0\nparity/app.west\t1\t100\t1"));
        rig.source().sql("ALTER TABLE east DROP spare; UPDATE east SET cents = 11 WHERE id = 1; DROP TABLE west");
        rig.await(() -> assertThat(rig.replica().sql("SELECT sum(cents) FROM sales.orders FINAL"))
                .isEqualTo("31"));
    }

    private static void expect(Rig rig, String rows) {
        rig.await(
                () -> assertThat(rig.replica().sql("SELECT _source, cents, coupon FROM sales.orders FINAL ORDER BY 1"))
                        .isEqualTo(rows));
    }
}
