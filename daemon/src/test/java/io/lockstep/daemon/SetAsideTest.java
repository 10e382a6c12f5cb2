package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What an operator sees of a table that is set aside. The scenarios under {@code isolation} have more causes. */
@ExtendWith(Rigs.Shared.class)
class SetAsideTest {
    @Test
    void aRefusedTableIsNamedEverywhereAndCatchesUpAfterARestart(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        Http api = Http.of(rig);
        rig.source().sql("CREATE TABLE picky (id int PRIMARY KEY, v int NOT NULL); INSERT INTO picky VALUES (1, 1)");
        rig.start();
        rig.replica().sql("ALTER TABLE app.picky ADD CONSTRAINT positive CHECK v >= 0");
        rig.source().sql("INSERT INTO picky VALUES (2, -987654)");
        rig.await(() -> assertThat(picky(api).path("error").asText()).contains("positive", "Remove the cause"));
        Instant refused = Instant.now();
        rig.source().sql("DELETE FROM picky WHERE id = 1");
        rig.writeMark();
        rig.await(rig::checkMark);
        api.awaitState("streaming");

        CommandResult status = rig.run("status");
        assertThat(status.out()).containsPattern("Set aside +public.picky: .*positive");
        assertThat(status.status()).isEqualTo(1);
        assertThat(api.get("/metrics").body())
                .containsPattern(
                        "lockstep_table_set_aside\\{cause=\"rejected\",fix=\"Remove.*table=\"public.picky\"} 1")
                .containsPattern("lockstep_table_lag_seconds\\{.*table=\"public.picky\"} \\d")
                .containsPattern("lockstep_table_errors_total\\{.*table=\"public.picky\"} [1-9]")
                .doesNotContain("-987654");
        assertThat(rig.run("verify", "--table", "picky").out()).contains("set aside");
        assertThat(rig.run("resync", "--table", "picky").err()).contains("set aside", "positive");

        rig.product().stop();
        rig.launch();
        rig.writeMark();
        rig.await(rig::checkMark);
        api.awaitState("streaming");
        long stale = Duration.between(refused, Instant.now()).toMillis();
        assertThat(picky(api).path("lag_seconds").asDouble()).isGreaterThan(stale / 1000.0);
        assertThat(picky(api).path("state").asText()).isEqualTo("set_aside");

        rig.replica().sql("ALTER TABLE app.picky DROP CONSTRAINT positive");
        api.post("/api/resume").ok();
        rig.sync();
        rig.await(() -> assertThat(picky(api).path("state").asText()).isEqualTo("streaming"));
        assertThat(api.get("/metrics").body()).doesNotContain("lockstep_table_set_aside{");
    }

    @Test
    void aTableThatMayNotBeReadKeepsStreamingUntilItsBackfillCanRun(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("""
            CREATE TABLE secret (id int PRIMARY KEY, n int); INSERT INTO secret VALUES (1, 1);
            DROP USER IF EXISTS narrow; CREATE USER narrow IDENTIFIED BY 'first';
            GRANT RELOAD, SHOW DATABASES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO narrow;
            GRANT SELECT ON app.parity_mark TO narrow; GRANT SELECT, INSERT ON app.secret TO narrow""");
        rig.configure("database.user", "narrow");
        rig.configure("database.password", "first");
        rig.start();

        rig.source().sql("REVOKE SELECT ON app.secret FROM narrow; ALTER TABLE secret ADD m int AS (n + 1) STORED");
        rig.await(() -> assertThat(rig.product().log()).containsPattern("Set aside app.secret: .*GRANT"));
        rig.product().stop();
        rig.launch();
        rig.source().sql("INSERT INTO secret (id) VALUES (2)");
        rig.await(() ->
                assertThat(rig.replica().sql("SELECT max(id) FROM app.secret")).isEqualTo("2"));

        rig.source().sql("GRANT SELECT ON app.secret TO narrow");
        rig.sync();
    }

    @Test
    void aColumnThatVanishesRightAfterAnExchangeIsPutBack(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            rig.source().sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)");
            rig.routeReplicaThrough(proxy.port());
            rig.start();
            AtomicBoolean dropped = new AtomicBoolean();
            proxy.handleWith(call -> {
                if (call.statement().startsWith("RENAME TABLE") && !dropped.getAndSet(true)) {
                    rig.replica().sql("ALTER TABLE app.t DROP COLUMN v");
                }
                call.forward("");
            });
            rig.source().sql("ALTER TABLE t MODIFY id bigint");
            rig.await(() -> assertThat(rig.product().log()).containsPattern("vanished|Unexpected failure"));
            rig.sync();
            assertThat(rig.product().log()).doesNotContain("please report it");
            rig.product().stop();
        }
    }

    @Test
    void aMissingGrantInClickHouseSetsOnlyItsTableAside(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            AtomicInteger exchanges = new AtomicInteger();
            proxy.handleWith(call -> {
                exchanges.addAndGet(call.statement().startsWith("EXCHANGE TABLES `app`.`unswappable`") ? 1 : 0);
                call.forward("");
            });
            rig.routeReplicaThrough(proxy.port());
            missGrants(rig, exchanges);
            rig.product().stop();
        }
    }

    private static void missGrants(Rig rig, AtomicInteger exchanges) {
        rig.source().sql("""
            CREATE TABLE unwritable (id int PRIMARY KEY, v int); CREATE TABLE unswappable LIKE unwritable;
            CREATE TABLE watched LIKE unwritable; INSERT INTO unswappable VALUES (1, 1); INSERT INTO watched VALUES (1, 1)""");
        rig.start();
        rig.product().stop();
        rig.replica().sql("CREATE TABLE app.local_seen (id Int64) ENGINE = MergeTree ORDER BY id");
        String feed = " AS SELECT id + throwIf(id > 9) AS id FROM app.watched";
        rig.replica().sql("CREATE MATERIALIZED VIEW app.local_feed TO app.local_seen" + feed);
        // The old table cannot hold the new row, so the view gets it after the exchange, and fails.
        rig.source().sql("""
            INSERT INTO unwritable VALUES (1, 1); ALTER TABLE unswappable MODIFY id bigint;
            ALTER TABLE watched MODIFY id bigint; INSERT INTO watched VALUES (5000000000, 2)""");
        rig.configure("clickhouse.server.user", ClickHouseServer.PARTLY_REVOKED);
        rig.launch();
        rig.await(() -> assertThat(rig.product().log())
                .containsPattern("Set aside app.unwritable: .*lacks a grant.*INSERT")
                .containsPattern("Set aside app.unswappable: .*lacks a grant.*DROP TABLE")
                .containsPattern("Set aside app.watched: .*local_feed"));
        rig.await(() -> assertThat(exchanges).as("%s", rig.product().log()).hasValueGreaterThan(1));
        assertThat(rig.product().log()).doesNotContain("has caught up");
        rig.source().sql("INSERT INTO unswappable VALUES (2, 2)");
        rig.writeMark();
        rig.await(rig::checkMark);
        assertThat(rig.replica().sql("SELECT min(id) FROM app.unswappable FINAL"))
                .isEqualTo("1");

        rig.product().stop();
        rig.replica().sql("ALTER TABLE app.local_feed MODIFY QUERY SELECT id FROM app.watched");
        rig.configure("clickhouse.server.user", rig.replica().user());
        rig.start();
        rig.await(rig::checkSettled);
        assertThat(rig.replica().sql("SELECT DISTINCT id FROM app.local_seen")).isEqualTo("5000000000");
    }

    @Test
    void inHistoryModeATableIsSetAsideWhereAHaltWouldSaveNothing(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("""
            DROP ROLE IF EXISTS historian; CREATE ROLE historian LOGIN REPLICATION PASSWORD '%s';
            GRANT CREATE ON DATABASE app TO historian; ALTER TABLE parity_mark OWNER TO historian;
            CREATE TABLE unowned (id int PRIMARY KEY); INSERT INTO unowned VALUES (1);
            CREATE TABLE taken (id int PRIMARY KEY); INSERT INTO taken VALUES (1); ALTER TABLE taken OWNER TO historian;
            CREATE TABLE secured (id int); INSERT INTO secured VALUES (1);
            ALTER TABLE secured OWNER TO historian, REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY
            """.formatted(rig.source().password()));
        rig.replica().sql("CREATE DATABASE binlog_history");
        rig.replica().sql("CREATE VIEW binlog_history.taken AS SELECT 1");
        rig.configure("database.user", "historian");
        rig.configure("replication.history.enable", true);
        rig.launch();
        rig.await(() -> assertThat(rig.product().log())
                .contains("Set aside public.unowned", "Set aside public.taken", "Set aside public.secured"));
        rig.source().sql("ALTER TABLE taken ADD n int; INSERT INTO taken VALUES (2, 2)");
        String mark = Integer.toString(rig.writeMark());
        rig.await(() -> assertThat(rig.replica().sql("SELECT max(n) FROM binlog_history.parity_mark"))
                .isEqualTo(mark));

        rig.replica().sql("DROP VIEW binlog_history.taken");
        rig.source().sql("ALTER ROLE historian BYPASSRLS; ALTER TABLE unowned OWNER TO historian");
        rig.await(() -> assertThat(rig.replica()
                        .sql("SELECT sum(id) FROM merge(binlog_history, '^(unowned|taken|secured)$') FINAL"))
                .isEqualTo("5"));
        rig.await(() -> assertThat(rig.run("status").status()).isZero());

        rig.replica().sql("ALTER TABLE binlog_history.taken ADD CONSTRAINT positive CHECK id >= 0");
        rig.source().sql("INSERT INTO taken VALUES (-1, 0)");
        Http.of(rig).awaitState("halted");
    }

    private static JsonNode picky(Http api) {
        return StreamSupport.stream(api.status().path("tables").spliterator(), false)
                .filter(table -> table.path("name").asText().equals("public.picky"))
                .findFirst()
                .orElseThrow(AssertionError::new);
    }
}
