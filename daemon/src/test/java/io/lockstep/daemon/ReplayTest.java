package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Each table has a materialized view that notes every row which is written to it. A row that went back, or was written
 * twice, would show there.
 */
@ExtendWith(Rigs.Shared.class)
class ReplayTest {
    @ParameterizedTest
    @EnumSource
    void eachChangeIsWrittenOnceThroughAKillAndACrashOfTheSource(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        List<String> tables = List.of("keyed", "keyless", "moving", "adopted");
        rig.replica().sql("CREATE DATABASE app");
        rig.replica().sql("""
                CREATE TABLE app.adopted (id Int32, n Int32, _version UInt64, is_deleted UInt8)
                ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id""");
        rig.replica().sql("""
                CREATE TABLE app.moving (id Int32, n Int32, _version UInt64, is_deleted UInt8)
                ENGINE = ReplacingMergeTree(_version, is_deleted) PARTITION BY n ORDER BY id""");
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, tables);
            rig.product().stop();
            change(rig, tables, "INSERT INTO # VALUES (1, 0), (2, 0); UPDATE # SET n = 1; UPDATE # SET n = 0");
            change(rig, tables, "DELETE FROM # WHERE id = 2; UPDATE # SET n = 1; UPDATE # SET n = 0");
            killBeforeTheCheckpoint(rig, proxy);
            tables.forEach(table -> rig.replica().sql("OPTIMIZE TABLE app." + table + " FINAL"));
            change(rig, tables, "UPDATE # SET n = 1; INSERT INTO # VALUES (2, 0)");
            killBeforeTheCheckpoint(rig, proxy);
            rig.source().restart();
            change(rig, tables, "DELETE FROM # WHERE id = 2");
            rig.launch();
            settle(rig);

            String replaced = "1=0 1=0 1=0 1=1 1=1 1=1 2=0 2=0 2=0 2=1";
            assertThat(tables)
                    .allSatisfy(table -> assertThat(written(rig, table, false)).isEqualTo(replaced));
            assertThat(written(rig, "keyless", true)).isEqualTo("1=0 1=0 1=0 1=1 1=1 2=0 2=0 2=0 2=1");
            assertThat(written(rig, "keyed", true).split(" ")).hasSize(2);
            assertThat(rig.product().log()).doesNotContain("may have lost", "has lost", "could not tell", "was not in");
        }
    }

    @Test
    void aRowThatMovedInPartIsPutRightAndNoRowGoesBackWhereTheChangesCountOtherwise(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        List<String> tables = List.of("held", "other", "keyed", "moving");
        rig.configure("databases.app.tables.moving.partition_by", "n");
        rig.configure("databases.app.tables.moving.primary_key", "n, id");
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, tables);
            // The checkpoint cannot pass a row that never lands.
            proxy.handleWith(call -> {
                if (!insertsInto("held", call)) {
                    call.forward("");
                }
            });
            rig.skip("app.held");
            change(rig, List.of("held"), "INSERT INTO # VALUES (1, 1)");
            change(rig, List.of("moving"), "INSERT INTO # VALUES (1, 0); UPDATE # SET n = 1");
            change(rig, List.of("other", "keyed"), "INSERT INTO # VALUES (1, 1); UPDATE # SET n = 2");
            rig.sync();
            rig.product().kill();
            // As if the insert had failed in one of its partitions.
            String version = rig.replica().sql("SELECT max(_version) - 4 FROM app.moving");
            rig.replica().sql("ALTER TABLE app.moving DELETE WHERE n = 0 SETTINGS mutations_sync = 2");
            rig.replica().sql("INSERT INTO app.moving VALUES (1, 0, " + version + ", 0)");
            rig.configure("table.exclude.list", "app.other");
            rig.skip("app.other");
            change(rig, List.of("keyed"), "UPDATE # SET n = 3");
            proxy.handleWith(ClickHouseProxy.Handler.PASS);
            rig.launch();
            settle(rig);

            assertThat(written(rig, "keyed", false)).isEqualTo("1=1 1=2 1=3");
        }
    }

    @Test
    void aCheckpointInsideATransactionSurvivesACrashOfTheSource(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, List.of("keyed", "other"));
            rig.product().stop();
            rig.source().sql("BEGIN; TRUNCATE other; INSERT INTO keyed VALUES (1, 1); COMMIT");
            killBeforeTheCheckpoint(rig, proxy);
            rig.source().restart();
            rig.launch();
            settle(rig);

            assertThat(written(rig, "keyed", false)).isEqualTo("1=1");
            assertThat(rig.product().log()).contains("within=").doesNotContain("may lack");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBarrierThatTheEarlierRunDidNotSaveDoesNotEndTheReplay(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        List<String> tables = List.of("keyed");
        rig.source().sql("CREATE TABLE left_out (id int PRIMARY KEY)");
        rig.skip("app.left_out");
        if (flavor == Flavor.MYSQL) {
            rig.configure("column.include.list", "app.keyed..*,app.parity_mark..*");
        } else {
            rig.configure("table.exclude.list", "public.left_out");
            rig.source().sql("CREATE PUBLICATION everything FOR ALL TABLES");
            rig.configure("publication.name", "everything");
        }
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, tables);
            rig.product().stop();
            change(rig, tables, "INSERT INTO # VALUES (1, 1)");
            rig.source().sql(flavor.pick("ALTER TABLE left_out ADD n int", "INSERT INTO left_out VALUES (1)"));
            change(rig, tables, "UPDATE # SET n = 2; UPDATE # SET n = 3");
            killBeforeTheCheckpoint(rig, proxy);
            change(rig, tables, "ALTER TABLE # ADD m int; UPDATE # SET n = 4");
            rig.launch();
            settle(rig);
            assertThat(written(rig, "keyed", false)).isEqualTo("1=1 1=2 1=3 1=4");
        }
    }

    @Test
    void aRebuildThatIsCutByACrashGivesAViewEachChangeOnce(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        List<String> tables = List.of("keyed");
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, tables);
            rig.product().stop();
            change(rig, tables, "ALTER TABLE # MODIFY id bigint; INSERT INTO # VALUES (1, 1)");
            proxy.handleWith(call -> {
                if (!call.statement().matches("(?s)INSERT INTO \\S*shadow.*")) {
                    call.forward("");
                }
            });
            rig.launch();
            rig.await(() -> assertThat(written(rig, "keyed", false)).isEqualTo("1=1"));
            rig.product().kill();
            // The live table cannot hold this key, so the view is caught up after the exchange.
            change(rig, tables, "INSERT INTO # VALUES ((1 << 32) + 2, 2)");
            proxy.handleWith(ClickHouseProxy.Handler.PASS);
            rig.launch();
            settle(rig);
            assertThat(written(rig, "keyed", false)).isEqualTo("1=1 2=2");
        }
    }

    @Test
    void suspectRowsThatAreEqualAreNotWrittenAgainAfterASecondCrash(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        List<String> tables = List.of("keyed");
        AtomicBoolean passed = new AtomicBoolean();
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, List.of("keyed", "other"));
            rig.product().stop();
            change(rig, tables, "INSERT INTO # VALUES (1, 1), (2, 2); DELETE FROM # WHERE id = 2");
            killBeforeTheCheckpoint(rig, proxy);
            rig.source().restart();
            // The checkpoint passes the rows at this barrier, and what the replay has confirmed is only in memory.
            rig.source().sql("ALTER TABLE other ADD marker int");
            proxy.handleWith(call -> {
                passed.compareAndSet(false, call.statement().matches("(?s)ALTER TABLE.*marker.*"));
                if (!passed.get()) {
                    call.forward("");
                }
            });
            rig.launch();
            Await.until("it has passed the rows", passed::get);
            rig.product().kill();
            proxy.handleWith(ClickHouseProxy.Handler.PASS);
            rig.launch();
            settle(rig);
            assertThat(written(rig, "keyed", false)).isEqualTo("1=1 2=2");
        }
    }

    @Test
    void aRowThatIsRefetchedAgainIsNotWrittenAgain(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        List<String> tables = List.of("keyed");
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, tables);
            // Before PostgreSQL 18, the log leaves this column out.
            rig.source().sql("ALTER TABLE keyed ADD twice int GENERATED ALWAYS AS (2 * n) STORED");
            settle(rig);
            rig.product().stop();
            change(rig, tables, "INSERT INTO # VALUES (1, 1), (2, 2)");
            killBeforeTheCheckpoint(rig, proxy);
            rig.launch();
            settle(rig);

            assertThat(written(rig, "keyed", false)).isEqualTo("1=1 2=2");
        }
    }

    @Test
    void aTableWithTooManyRowsToHoldIsBackfilledInstead(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        List<String> tables = List.of("keyed", "keyless");
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, tables);
            rig.product().stop();
            change(rig, tables, "INSERT INTO # SELECT generate_series(1, 300), 0");
            killBeforeTheCheckpoint(rig, proxy);
            change(rig, tables, "INSERT INTO # VALUES (0, 0)");
            rig.configure("buffer.max.bytes", 64 * 100);
            rig.launch();
            settle(rig);

            assertThat(rig.replica().sql("SELECT count(), uniqExact(name, id) FROM app.local_written"))
                    .isEqualTo("602\t602");
        }
    }

    @Test
    void anInsertThatIsLateOrWhoseReplyIsLostReachesAViewOnce(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        List<String> tables = List.of("keyed");
        AtomicBoolean swallowed = new AtomicBoolean();
        AtomicBoolean delayed = new AtomicBoolean();
        AtomicBoolean arrived = new AtomicBoolean();
        CountDownLatch late = new CountDownLatch(1);
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            start(rig, proxy, tables);
            proxy.handleWith(call -> {
                if (insertsInto("keyed", call) && !swallowed.getAndSet(true)) {
                    call.applySilently();
                } else {
                    call.forward("");
                }
            });
            change(rig, tables, "INSERT INTO # VALUES (1, 1)");
            settle(rig);

            proxy.handleWith(call -> {
                if (insertsInto("keyed", call) && !delayed.getAndSet(true)) {
                    late.await();
                    call.applySilently();
                    arrived.set(true);
                } else {
                    call.forward("");
                }
            });
            change(rig, tables, "UPDATE # SET n = 2");
            Await.until("the insert is on its way", delayed::get);
            rig.product().kill();
            rig.launch();
            rig.sync();
            late.countDown();
            Await.until("it has arrived", arrived::get);

            assertThat(written(rig, "keyed", false)).isEqualTo("1=1 1=2");
        }
    }

    private static void start(Rig rig, ClickHouseProxy proxy, List<String> tables) {
        for (String table : tables) {
            String key = table.equals("keyless") ? "" : ", PRIMARY KEY (id)";
            rig.source().sql("CREATE TABLE " + table + " (id int NOT NULL, n int NOT NULL" + key + ")");
            if (rig.flavor() == Flavor.POSTGRES && (key.isEmpty() || table.equals("moving"))) {
                rig.source().sql("ALTER TABLE " + table + " REPLICA IDENTITY FULL");
            }
        }
        rig.routeReplicaThrough(proxy.port());
        rig.start();
        rig.await(rig::checkSettled);
        rig.replica()
                .sql("CREATE TABLE app.local_written (name String, id Int32, n Int32, is_deleted UInt8) ORDER BY ()");
        for (String table : tables) {
            rig.replica().sql("""
                    CREATE MATERIALIZED VIEW app.local_# TO app.local_written
                    AS SELECT '#' AS name, id, n, is_deleted FROM app.#""".replace("#", table));
        }
    }

    /** Launches the daemon, and kills it at the first save that follows rows. */
    private static void killBeforeTheCheckpoint(Rig rig, ClickHouseProxy proxy) {
        AtomicBoolean written = new AtomicBoolean();
        AtomicBoolean saving = new AtomicBoolean();
        proxy.handleWith(call -> {
            written.compareAndSet(false, call.insertsRows());
            if (written.get() && call.statement().startsWith("INSERT INTO `lockstep`.`state`")) {
                saving.set(true);
            } else {
                call.forward("");
            }
        });
        rig.launch();
        Await.until("it saves", saving::get);
        rig.product().kill();
        proxy.handleWith(ClickHouseProxy.Handler.PASS);
    }

    private static void change(Rig rig, List<String> tables, String sql) {
        tables.forEach(table -> rig.source().sql(sql.replace("#", table)));
    }

    /** Also waits for what a replay or a search for lost commits has requested. */
    private static void settle(Rig rig) {
        rig.sync();
        rig.await(() -> assertThat(rig.replica().sql("SELECT count() FROM lockstep.state FINAL WHERE key = 'suspect'"))
                .isEqualTo("0"));
        rig.await(rig::checkSettled);
        rig.sync();
    }

    private static String written(Rig rig, String table, boolean deleted) {
        return rig.replica()
                .sql("SELECT concat(id, '=', n) AS row FROM app.local_written WHERE name = '" + table
                        + "' AND is_deleted = " + deleted + " ORDER BY row")
                .replace('\n', ' ');
    }

    private static boolean insertsInto(String table, ClickHouseProxy.Call call) {
        return call.statement().replace("`", "").startsWith("INSERT INTO app." + table + " ");
    }
}
