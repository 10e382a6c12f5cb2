package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What teardown removes in ClickHouse, and what it leaves. */
@ExtendWith(Rigs.Shared.class)
class TeardownTest {
    private static final String PIPELINES =
            "SELECT DISTINCT pipeline FROM merge('lockstep', '^(state|lease)$') ORDER BY 1";
    private static final String TRASH =
            "SELECT extract(name, '^app_[a-z]+') FROM system.tables WHERE database = 'lockstep_trash' ORDER BY 1";

    @Test
    void removesOnlyItsOwnStateTrashAndViews(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source()
                .sql(Orders.CREATE
                        + "CREATE TABLE theirs (id int PRIMARY KEY); CREATE TABLE ours (id int PRIMARY KEY)");
        rig.configure("name", "other");
        rig.configure("table.include.list", "app.theirs");
        trash(rig, "theirs");
        rig.product().stop();
        rig.configure("name", "parity");
        rig.configure("table.include.list", "app.(ours|orders|parity_mark)");
        rig.configure("consistent.tables", "orders");
        trash(rig, "ours");
        assertThat(rig.run("teardown", "--state", "--yes").err()).contains("is running");
        rig.product().stop();

        assertThat(rig.run("teardown", "--yes").orThrow())
                .contains(
                        "Left the saved state of 'parity'", "Left 1 trashed table: lockstep_trash.app_ours", "--state");
        assertThat(rig.replica().sql(TRASH)).isEqualTo("app_ours\napp_theirs");

        assertThat(rig.run("teardown", "--state", "--yes").orThrow())
                .contains(
                        "Removed the saved state of 'parity'",
                        "Removed its consistent views",
                        "Removed 1 trashed table",
                        "Left 2 replica tables: app.orders, app.parity_mark",
                        "which other pipelines use");
        assertThat(rig.replica().sql(PIPELINES)).isEqualTo("other");
        assertThat(rig.replica().sql(TRASH)).isEqualTo("app_theirs");
        assertThat(rig.replica().sql("SELECT name FROM system.tables WHERE database LIKE '%consistent'"))
                .isEmpty();
        rig.checkEqual();
        assertThat(rig.run("teardown", "--state", "--yes").orThrow()).doesNotContain("Removed");

        rig.source().sql("DELETE FROM orders WHERE id = 1");
        rig.start();
    }

    @Test
    void removesTheStateOfASourceThatIsGoneButNotThatOfANamesake(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        int gone;
        try (TcpProxy proxy = new TcpProxy(rig.source())) {
            gone = proxy.port();
            rig.routeSourceThrough(gone);
            rig.start();
            rig.product().stop();
        }
        assertThat(rig.run("teardown", "--yes").err()).contains("pass --state");

        rig.configure("database.hostname", "localhost");
        assertThat(rig.run("teardown", "--state", "--yes").err()).contains("Its state stays");
        assertThat(rig.replica().sql(PIPELINES)).isEqualTo("parity");

        rig.routeSourceThrough(gone);
        CommandResult removed = rig.run("teardown", "--state", "--yes");
        assertThat(removed.out()).contains("Removed the saved state", "No pipeline has state");
        assertThat(removed.err()).contains("Left any slot");
        assertThat(removed.status()).isEqualTo(2);
        assertThat(rig.replica().sql(PIPELINES)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void dropsItsShadowTablesAndLeavesRowsThatExistNowhereElse(boolean keepsRows, Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.configure("ignore_delete", keepsRows);
        rig.source().sql(Orders.CREATE);
        rig.start();
        rig.product().stop();
        rig.replica().sql("CREATE DATABASE IF NOT EXISTS lockstep_trash");
        for (String name : new String[] {"app_precious_kept_0123abcd", "app_unmarked_until_9999999999_0123abcd"}) {
            rig.replica().sql("CREATE TABLE lockstep_trash." + name + " (id Int32) ORDER BY id");
        }
        rig.source()
                .sql(
                        "INSERT INTO orders WITH RECURSIVE c AS (SELECT 10 id UNION ALL SELECT id + 1 FROM c WHERE id < 900) SELECT id, id FROM c");
        rig.configure("copy.rows.per.second", 1);
        rig.configure("databases.app.tables.orders.partition_by", "id % 2");
        rig.launch();
        String shadows = "SELECT count() FROM system.tables WHERE database = 'lockstep' AND name LIKE 'shadow%'";
        rig.await(() -> assertThat(rig.replica().sql(shadows)).isEqualTo("1"));
        rig.product().stop();

        assertThat(rig.run("teardown", "--state", "--yes").orThrow())
                .contains(
                        keepsRows ? "nowhere else, 2 trashed tables" : "Removed 1 shadow table",
                        "lockstep_trash.app_precious");

        assertThat(rig.replica().sql(shadows)).isEqualTo("0");
        assertThat(
                        rig.replica()
                                .sql(
                                        "SELECT count(), countIf(name LIKE '%_kept_%') FROM system.tables WHERE database = 'lockstep_trash'"))
                .isEqualTo(keepsRows ? "2\t2" : "1\t1");
    }

    private static void trash(Rig rig, String table) {
        rig.launch();
        rig.await(
                () -> assertThat(rig.replica().sql("EXISTS TABLE app." + table)).isEqualTo("1"));
        rig.source().sql("DROP TABLE " + table);
        rig.await(() -> rig.run("wait").orThrow());
    }
}
