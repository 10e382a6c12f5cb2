package io.lockstep.daemon.shards;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.status.Status;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.TwoShards;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What only a sharded ClickHouse has. {@code -Dlockstep.sharded=true} plays any scenario on two shards. */
@ExtendWith(Rigs.Shared.class)
class ShardsTest {
    private static final String CLUSTER = "clickhouse.sharded.cluster";
    private static final String TABLES = """
            CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL);
            CREATE TABLE keyless (n int);
            ALTER TABLE keyless REPLICA IDENTITY FULL;
            INSERT INTO t SELECT i, i FROM generate_series(1, 40) i;
            INSERT INTO keyless SELECT i % 5 FROM generate_series(1, 40) i;""";

    private final Rigs rigs;
    private final Rig rig;
    private final TwoShards shards;

    ShardsTest(Rigs rigs) {
        this.rigs = rigs;
        this.rig = rigs.fresh(Flavor.POSTGRES);
        this.shards = rig.shard();
        rig.source().sql(TABLES);
    }

    @Test
    void aRowStaysOnOneShardAndEveryShardIsVerifiedRepairedAndErased() {
        rig.configure("clickhouse.server.user", ClickHouseServer.LIMITED);
        assertThat(rig.run("check").out()).contains("system.clusters", "`lockstep_local`.*", "Distributed");
        rig.configure("clickhouse.server.user", TwoShards.LIMITED);
        rig.configure(CLUSTER, "weighted");
        rig.configure("databases.app.tables.t.primary_key", "n, id");
        rig.configure("databases.app.tables.t.partition_by", "n % 3");
        rig.run("check").orThrow();
        rig.start();
        rig.product().kill();
        rig.source().sql("UPDATE t SET n = n + 1; UPDATE keyless SET n = 9 WHERE n = 1; DELETE FROM t WHERE id > 30");
        rig.start();
        assertSpread("app.t", "id");
        assertSpread("app.keyless", "_row_id");

        shards.second()
                .sql("ALTER TABLE " + shards.local("app.keyless")
                        + " UPDATE n = -1 WHERE 1 SETTINGS mutations_sync = 2");
        assertThat(rig.run("verify").status()).isEqualTo(1);
        rig.run("repair").orThrow();
        rig.checkEqual();

        rig.product().stop();
        shards.second().sql("TRUNCATE TABLE " + shards.local("app.t"));
        rig.configure("trash.retention", "1s");
        rig.start();
        assertThat(rig.product().log())
                .contains("lost rows that it had acknowledged")
                .doesNotContain("lacks a grant");
        expect("SELECT (SELECT count() FROM app.t), (SELECT count() FROM app.keyless)", "30\t40");
    }

    @Test
    void aShardThatIsDownHoldsTheCheckpointAndLosesNothing() {
        rig.start();
        rig.await(rig::checkSettled);
        shards.sql("CREATE TABLE app.local_seen (id Int32) ENGINE MergeTree ORDER BY id");
        shards.sql("CREATE MATERIALIZED VIEW app.local_view TO app.local_seen AS SELECT id FROM app.t");
        shards.second().kill();
        rig.source().sql("INSERT INTO t SELECT i, i FROM generate_series(41, 60) i");
        String past = rig.source().sql("SELECT pg_current_wal_lsn()");
        rig.source().sql("DELETE FROM keyless WHERE n = 2; ALTER TABLE t ADD m int DEFAULT 7");

        rig.await(() -> assertThat(status().error()).contains(Ports.LOOPBACK));
        rig.product().kill();
        int failures = rig.product().log().split("Retrying", -1).length;
        rig.launch();
        rig.await(() -> assertThat(rig.product().log().split("Retrying", -1)).hasSizeGreaterThan(failures));
        assertThat(rig.source().sql("SELECT confirmed_flush_lsn < '" + past + "' FROM pg_replication_slots"))
                .isEqualTo("t");

        shards.second().restart();
        rig.sync();
        expect("SELECT count(), uniqExact(id) FROM app.local_seen", "20\t20");
        assertThat(rig.product().log()).doesNotContain("Set aside", " again: ");
    }

    @Test
    void aViewGetsTheRowsThatOneShardTookWhileAnotherRefused() {
        rig.start();
        rig.await(rig::checkSettled);
        shards.sql("CREATE TABLE app.local_seen (id Int32) ENGINE MergeTree ORDER BY id");
        shards.sql("CREATE MATERIALIZED VIEW app.local_view TO app.local_seen AS SELECT id FROM app.t");
        String alter = "ALTER TABLE " + shards.local("app.t");
        shards.second().sql(alter + " ADD CONSTRAINT small CHECK id <= 40");
        rig.source().sql("INSERT INTO t SELECT i, i FROM generate_series(41, 60) i");
        rig.await(() -> assertThat(rig.product().log()).contains("Set aside"));
        shards.second().sql(alter + " DROP CONSTRAINT small");
        expect("SELECT count(), uniqExact(id) FROM app.local_seen", "20\t20");
    }

    @Test
    void aShardFromABackupBringsNoTruncatedRowBack() {
        rig.start();
        rig.product().stop();
        shards.second().backUp("full");
        rig.source().sql("TRUNCATE t");
        rig.start();
        rig.await(rig::checkSettled);
        rig.product().stop();
        shards.second().restore("full");
        rig.start();
        assertThat(rig.product().log()).contains("app.t again: a shard has rows again");
    }

    @Test
    void aSchemaChangeThatHasReachedOneShardIsFinished() {
        try (ClickHouseProxy proxy = new ClickHouseProxy(shards.second())) {
            rig.configure(
                    "clickhouse.sharded.addresses", shards.secondMember() + "=" + Ports.LOOPBACK + ":" + proxy.port());
            rig.start();
            Map<String, String> cutAt = new LinkedHashMap<>();
            cutAt.put("ALTER TABLE t RENAME n TO m", "ALTER TABLE .* RENAME COLUMN.*");
            cutAt.put(
                    "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (m)", "CREATE OR REPLACE TABLE `app`.`t`.*");
            cutAt.put(
                    "CREATE TABLE u AS SELECT 1 AS id; ALTER TABLE u ADD PRIMARY KEY (id)",
                    "CREATE TABLE `lockstep_local`.*");
            cutAt.forEach((change, statement) -> {
                AtomicBoolean cut = new AtomicBoolean();
                proxy.handleWith(call -> {
                    if (!call.statement().matches("(?s)" + statement) || cut.getAndSet(true)) {
                        call.forward("");
                    }
                });
                rig.source().sql(change + "; UPDATE t SET id = id + 100");
                rig.sync();
                assertThat(cut).as(statement).isTrue();
            });
            assertSpread("app.t", "m");
            String locals = "SELECT count() FROM system.tables WHERE database = 'lockstep_local'";
            expect(locals, shards.second().sql(locals));
            rig.product().kill();
        }
    }

    @Test
    void tablesAreRebuiltWhenTheShardsChange() {
        rig.configure(CLUSTER, "");
        rig.start();
        shards.sql("ALTER TABLE app.t ADD COLUMN local_tag String DEFAULT 'mine'");
        for (String cluster : List.of("one", "two")) {
            rig.product().stop();
            rig.configure(CLUSTER, cluster);
            rig.source().sql("UPDATE t SET n = n + 1");
            rig.start();
            awaitRebuilt();
        }
        shards.swap();
        rig.source().sql("UPDATE t SET n = n + 1; DELETE FROM keyless WHERE n = 3");
        rig.sync();
        awaitRebuilt();
        assertSpread("app.t", "id");
        assertSpread("app.keyless", "_row_id");
        expect("SELECT DISTINCT local_tag FROM app.t", "mine");
        assertThat(rig.product().log()).contains("it is not spread over the shards", "the shards have changed");

        // As if the cluster had changed just now.
        String other =
                "INSERT INTO FUNCTION cluster(two, " + shards.local("app.t") + ", sipHash64(id) + 1) (id) VALUES (1)";
        assertThatThrownBy(() -> shards.sql(other)).hasMessageContaining("lockstep_shard");
    }

    @Test
    void historyMovesWithTheShardsUnlessOneIsGone() {
        String versions = "SELECT count(), countIf(_valid_to = '2100-01-01 00:00:00') FROM binlog_history.t FINAL";
        String ofDropped = versions.replace(".t ", ".gone ");
        rig.source().sql("CREATE TABLE gone (LIKE t INCLUDING ALL); INSERT INTO gone SELECT * FROM t");
        rig.configure("replication.history.enable", true);
        rig.launch();
        expect(versions, "40\t40");
        rig.await(rig::checkSettled);
        expect("SELECT max(_valid_from) < now() FROM binlog_history.t", "1");
        rig.source().sql("UPDATE t SET n = n + 1; DELETE FROM t WHERE id > 30");
        expect(versions, "70\t30");
        assertSpread("binlog_history.t", "id");
        rig.source().sql("DROP TABLE gone");
        expect(ofDropped, "40\t0");

        rig.product().stop();
        rig.configure(CLUSTER, "one");
        rig.launch();
        rig.await(() -> assertThat(status().error()).contains("are on no shard of the cluster"));
        assertThat(status().state()).isEqualTo(Status.State.HALTED);

        rig.product().stop();
        String before = shards.local("binlog_history.t");
        rig.configure(CLUSTER, "retiring");
        rig.launch();
        rig.await(() -> assertThat(shards.local("binlog_history.t")).isNotEqualTo(before));
        expect(versions, "70\t30");
        expect(ofDropped, "40\t0");
        expect("SELECT max(_shard_num) FROM binlog_history.t", "1");
        expect("SELECT max(_shard_num) FROM binlog_history.gone", "1");
    }

    @Test
    void whatDoesNotWorkAcrossShardsIsRefusedByName() {
        rig.configure(CLUSTER, "replicas");
        assertRefused("has several replicas");
        rig.configure(CLUSTER, "cutting");
        assertRefused("as a user whose profile sets");
        rig.configure(CLUSTER, "it's none");
        assertRefused("has no cluster 'it's none'");
        rig.configure(CLUSTER, "unlike");
        assertRefused("does not define the cluster 'unlike' as");
        rig.configure(CLUSTER, "two");
        String address = shards.secondMember() + "=" + Ports.LOOPBACK + ":";
        rig.configure("clickhouse.sharded.addresses", address + rig.replica().port());
        assertRefused("leads to another server");
        rig.configure("clickhouse.sharded.addresses", address + shards.second().port());
        shards.second().sql("CREATE DATABASE app");
        shards.second().sql("CREATE TABLE app.keyless ENGINE Memory AS SELECT 7 AS mine");
        rig.launch();
        rig.await(() ->
                assertThat(rig.product().log()).containsPattern("shard 2 .* has another table named app.keyless"));
        assertThat(shards.second().sql("SELECT mine FROM app.keyless")).isEqualTo("7");
        expect("SELECT count() FROM app.t", "40");
        rig.product().stop();

        String view = "CREATE MATERIALIZED VIEW app.local_everywhere ENGINE Memory AS SELECT id FROM app.t";
        shards.second().sql(view);
        assertRefused("gets no rows");
        rig.replica().sql(view);
        assertThat(rig.run("check").out()).doesNotContain("local_everywhere");
        shards.second()
                .sql("CREATE MATERIALIZED VIEW app.local_view ENGINE Memory AS SELECT id FROM "
                        + shards.local("app.t"));
        assertRefused("reads the local table");
        rig.configure("clickhouse.server.port", shards.second().port());
        assertRefused("state is on shard 1");
        rig.configure("clickhouse.server.port", rig.replica().port());
        rig.configure(CLUSTER, "");
        rig.configure("clickhouse.sharded.addresses", "");
        assertRefused("is spread over the shards of the cluster 'two'");
    }

    private Status status() {
        return rigs.daemon().replicator().status();
    }

    /** The readers' tables are equal before the new ones take their place. */
    private void awaitRebuilt() {
        rig.await(rig::checkSettled);
        rig.sync();
    }

    private void assertRefused(String cause) {
        CommandResult check = rig.run("check");
        assertThat(check.status()).isNotZero();
        assertThat((check.out() + check.err()).replaceAll("\\s+", " ")).contains(cause);
    }

    /** Each shard has rows, and no version of a row is on the other. */
    private void assertSpread(String table, String key) {
        assertThat(rig.replica()
                        .sql("SELECT uniqExact(_shard_num), uniqExact(%2$s) = uniqExact(_shard_num, %2$s) FROM %1$s"
                                .formatted(table, key)))
                .isEqualTo("2\t1");
    }

    private void expect(String query, String text) {
        rig.await(() -> assertThat(rig.replica().sql(query))
                .as("%s", rig.product().log())
                .isEqualTo(text));
    }
}
