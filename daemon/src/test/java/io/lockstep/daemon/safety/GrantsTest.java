package io.lockstep.daemon.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Rigs.Shared.class)
class GrantsTest {
    @Test
    void checkNamesEveryGrantAndThoseAreEnough(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source()
                .sql(Orders.CREATE + "CREATE TABLE people (id int PRIMARY KEY, note text); INSERT INTO people"
                        + " VALUES (1, 'erase-me')");
        rig.configure("clickhouse.server.user", ClickHouseServer.BARE);
        assertThat(rig.run("check").out())
                .contains(
                        "OPTIMIZE ON `app`.*",
                        "`lockstep_trash`.*",
                        "system.processes",
                        "system.parts",
                        "system.mutations",
                        "TABLE ENGINE ON ReplacingMergeTree");

        rig.configure("clickhouse.server.user", ClickHouseServer.LIMITED);
        rig.configure("trash.retention", "1s");
        rig.run("check").orThrow();
        rig.start();
        rig.product().kill();
        rig.source().sql("""
            DELETE FROM people; ALTER TABLE orders MODIFY id bigint, RENAME COLUMN n TO m; RENAME TABLE orders TO sales;
            CREATE TABLE t (n int); TRUNCATE t; ALTER TABLE t ADD m int, DROP n; DROP TABLE t""");
        rig.start();
        rig.await(() -> rig.checkNowhere("erase-me"));
        assertThat(rig.product().log()).doesNotContain("lacks a grant");
    }
}
