package io.lockstep.daemon.failover;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.SourceKind;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The source changes hands or goes back in time, and nobody does anything. */
@Execution(ExecutionMode.CONCURRENT)
class PromotionTest {
    private static final String TABLES = Orders.CREATE + """
        CREATE TABLE quiet (id int PRIMARY KEY); INSERT INTO quiet VALUES (1), (2);
        CREATE TABLE events (n int); INSERT INTO events VALUES (1), (1);
        """;

    /** PostgreSQL tells of changes to a table with no replica identity only in statistics, which a promotion loses. */
    private static String tables(Flavor flavor) {
        return TABLES + flavor.pick("", "ALTER TABLE events REPLICA IDENTITY FULL;");
    }

    @ParameterizedTest
    @EnumSource
    void aCleanPromotionUnderLoadCopiesNoTable(Flavor flavor) {
        try (Rig rig = Rigs.separate(flavor);
                SourceServer standby = rig.source().startStandby()) {
            SourceServer primary = rig.source();
            primary.sql(tables(flavor));
            rig.configureHosts(standby, primary);
            rig.start();
            long copied = Http.of(rig).rowsRead();

            Orders orders = new Orders(rig);
            prepare(standby, primary);
            primary.sql("INSERT INTO events VALUES (2)");
            primary.handOverTo(standby);
            assertThatThrownBy(orders::close)
                    .as("the application wrote until the hand-over")
                    .hasRootCauseInstanceOf(Exception.class);
            rig.pointAt(standby);
            standby.sql("UPDATE orders SET n = n + 1; INSERT INTO events VALUES (3)");

            settle(rig);
            assertThat(Http.of(rig).rowsRead()).as(rig.product().log()).isEqualTo(copied);
        }
    }

    @ParameterizedTest
    @EnumSource
    void whatOnlyTheOldPrimaryHadLeavesAndOtherTablesAreNotCopied(SourceKind kind) {
        Flavor flavor = kind.flavor();
        try (Rig rig = Rigs.separate(kind);
                SourceServer standby = rig.source().startStandby()) {
            SourceServer primary = rig.source();
            primary.sql(TABLES);
            rig.configureHosts(primary, standby);
            rig.start();
            settle(rig);
            String versions = rig.replica().sql("SELECT max(_version) FROM app.quiet");
            String lsn = flavor.pick("", saved(rig).replaceFirst(".*\"lsn\":\"([^\"]*).*", "$1"));
            Await.until("the standby could take over from there", () -> {
                prepare(standby, primary);
                return flavor == Flavor.MYSQL
                        || standby.sql("SELECT confirmed_flush_lsn >= '" + lsn
                                        + "' FROM pg_replication_slots WHERE failover")
                                .equals("t");
            });
            standby.holdReplication();

            primary.sql("""
                INSERT INTO orders VALUES (4, 40); UPDATE orders SET n = 0 WHERE id = 1; DELETE FROM orders WHERE id = 2;
                INSERT INTO events VALUES (9); CREATE TABLE lost (id int PRIMARY KEY)""");
            settle(rig);
            primary.kill();
            standby.promote();
            rig.pointAt(standby);
            standby.sql("INSERT INTO orders VALUES (5, 50); INSERT INTO events VALUES (5)");

            rig.sync();
            assertThat(rig.replica().sql("SELECT max(_version) FROM app.quiet"))
                    .as(rig.product().log())
                    .isEqualTo(versions);
            assertThat(Http.of(rig).status().path("events").toString())
                    .containsPattern("\"failover\",\"text\":\"The source is now [^\"]*:" + standby.port());
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRestoredSourceIsFollowedThoughItUsesTheSamePlacesAgain(Flavor flavor) {
        try (Rig rig = Rigs.separate(flavor)) {
            rig.source().sql(TABLES);
            rig.start();
            rig.source().backUp("early");
            rig.source().sql("UPDATE orders SET n = -1; DELETE FROM quiet; ALTER TABLE orders ADD lost int");
            rig.sync();
            rig.product().stop();

            rig.source().restore("early");
            rig.source()
                    .sql(IntStream.range(10, 500)
                            .mapToObj(id -> "INSERT INTO orders VALUES (" + id + ", 0);")
                            .collect(joining()));
            rig.start();
        }
    }

    @ParameterizedTest
    @EnumSource
    void copiesStreamsAndVerifiesFromAReplica(Flavor flavor, @TempDir Path folder) throws SQLException {
        try (Rig rig = Rigs.separate(flavor);
                SourceServer standby = rig.source().startStandby();
                Connection open = rig.source().connect()) {
            SourceServer primary = rig.source();
            primary.sql(tables(flavor) + flavor.pick("", "CREATE PUBLICATION everything FOR ALL TABLES"));
            standby.catchUpWith(primary);
            rig.configureHosts(standby);
            if (flavor == Flavor.POSTGRES) {
                rig.configure("publication.name", "everything");
            }
            rig.launch();
            if (flavor == Flavor.POSTGRES) {
                // A standby makes a slot only once the primary has logged its running transactions.
                Await.until(
                        "there is a slot",
                        () -> !primary.sql("SELECT pg_log_standby_snapshot()").isEmpty()
                                && rig.product().log().contains("Replicating"));
            }
            rig.sync();

            open.setAutoCommit(false);
            open.createStatement().execute("INSERT INTO events VALUES (7)");
            try (Orders orders = new Orders(rig)) {
                primary.sql("ALTER TABLE quiet ADD note int DEFAULT 3; CREATE TABLE late (id int PRIMARY KEY);"
                        + " INSERT INTO late VALUES (1)");
                rig.run("resync", "--table", "events").orThrow();
                open.commit();
            }
            primary.sql("DELETE FROM events WHERE n = 1");
            rig.sync();
            rig.product().kill();
            rig.start();
            rig.run("verify", "--report", folder.toString()).orThrow();
        }
    }

    @Test
    void aMySqlReplicaThatIsInsideALongTransactionDoesNotHoldUpTheStart() throws SQLException {
        try (Rig rig = Rigs.separate(Flavor.MYSQL);
                Connection applier = rig.source().connect();
                Statement statement = applier.createStatement()) {
            rig.source().sql(TABLES);
            statement.execute(
                    "SET gtid_next = '3e11fa47-71ca-11e1-9e33-c80aa9429562:1'; BEGIN; INSERT INTO quiet VALUES (3)");
            rig.start();
            statement.execute("COMMIT");
            rig.sync();
        }
    }

    @Test
    void aTruncateThatOnlyTheOldPrimaryHadIsTakenBack() {
        try (Rig rig = Rigs.separate(Flavor.POSTGRES);
                SourceServer standby = rig.source().startStandby();
                ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            SourceServer primary = rig.source();
            primary.sql(TABLES);
            rig.configureHosts(primary, standby);
            rig.routeReplicaThrough(proxy.port());
            rig.start();
            settle(rig);
            prepare(standby, primary);
            rig.product().stop();
            standby.catchUpWith(primary);
            standby.holdReplication();

            // No checkpoint follows the one inside the truncating transaction.
            AtomicBoolean truncated = new AtomicBoolean();
            proxy.handleWith(call -> {
                if (call.statement().startsWith("TRUNCATE")) {
                    truncated.set(call.applySilently());
                } else if (!truncated.get()) {
                    call.forward("");
                }
            });
            primary.sql("TRUNCATE quiet");
            rig.launch();
            Await.until("the replica is truncated", truncated::get);
            rig.product().kill();
            proxy.handleWith(ClickHouseProxy.Handler.PASS);
            primary.kill();
            standby.promote();
            rig.pointAt(standby);
            rig.start();
        }
    }

    @Test
    void turningGtidsOnWhileStoppedNeedsNoOperator() {
        try (Rig rig = Rigs.separate(Flavor.MYSQL, "--gtid-mode=OFF")) {
            rig.source().sql(TABLES);
            rig.start();
            rig.product().stop();
            rig.source().sql("""
                INSERT INTO quiet VALUES (3); SET GLOBAL gtid_mode = OFF_PERMISSIVE; SET GLOBAL gtid_mode = ON_PERMISSIVE;
                SET GLOBAL gtid_mode = ON; INSERT INTO quiet VALUES (4)""");
            rig.start();
        }
    }

    @Test
    void anAddressThatLeadsToAStandbyForAWhileIsWaitedFor() {
        try (Rig rig = Rigs.separate(Flavor.POSTGRES);
                SourceServer standby = rig.source().startStandby();
                TcpProxy address = new TcpProxy(rig.source())) {
            SourceServer primary = rig.source();
            primary.sql(TABLES);
            rig.routeSourceThrough(address.port());
            rig.start();
            prepare(standby, primary);

            address.pointAt(standby);
            address.cut();
            rig.await(() -> assertThat(Http.of(rig).status().path("last_error").asText())
                    .contains("is a standby"));
            assertThat(Http.of(rig).state()).isEqualTo("retrying");
            primary.handOverTo(standby);
            rig.pointAt(standby);
            standby.sql("INSERT INTO quiet VALUES (3)");
            rig.sync();
        }
    }

    private static void prepare(SourceServer standby, SourceServer primary) {
        standby.catchUpWith(primary);
        if (standby instanceof PostgresServer postgres) {
            postgres.awaitSlotsOf(primary);
        }
    }

    /** Until a position is saved that follows all that has been done. */
    private static void settle(Rig rig) {
        rig.sync();
        rig.await(rig::checkSettled);
        for (int saves = 0; saves < 2; saves++) {
            String before = saved(rig);
            rig.await(() -> {
                rig.writeMark();
                assertThat(saved(rig)).isNotEqualTo(before);
            });
        }
        rig.sync();
    }

    private static String saved(Rig rig) {
        return rig.replica().sql("SELECT value FROM lockstep.state FINAL WHERE key = 'checkpoint'");
    }
}
