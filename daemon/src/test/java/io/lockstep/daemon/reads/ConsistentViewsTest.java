package io.lockstep.daemon.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.soak.Transfers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rigs.Shared.class)
class ConsistentViewsTest {
    private static final Executor OWN_THREAD = work -> new Thread(work).start();

    @ParameterizedTest
    @EnumSource
    void aReaderSeesWholeTransactionsThroughSchemaChangesARebuildAndACrash(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.configure("consistent.interval", "100ms");
        try (Transfers transfers = new Transfers(rig, Duration.ofMillis(25))) {
            rig.launch();
            transfers.awaitProgress();
            for (String change : List.of(
                    "ALTER TABLE checking ADD COLUMN extra int DEFAULT 7",
                    flavor.pick(
                            "ALTER TABLE savings MODIFY id bigint, MODIFY cents bigint NOT NULL",
                            "BEGIN; LOCK checking, savings; UPDATE checking SET cents = cents - (SELECT sum(cents) FROM"
                                    + " savings) WHERE id = 0; ALTER TABLE savings ALTER id TYPE bigint, ALTER cents"
                                    + " TYPE bigint USING cents * 2; COMMIT"))) {
                rig.source().sql(change);
                rig.run("wait").orThrow();
            }
            rig.product().kill();
            rig.launch();
            transfers.awaitProgress();
            assertThat(transfers.errors()).allMatch(error -> error.contains("Run the query again"));
        }
        assertThat(
                        rig.replica()
                                .sql(
                                        "SELECT toTypeName(s.cents), extra FROM app_consistent.savings s, app_consistent.checking c LIMIT 1"))
                .isEqualTo("Int64\t7");
    }

    @Test
    void aSlowQueryKeepsItsCutOrFailsAndOldCutsAreErased(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source()
                .sql("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, note text, secret text);"
                        + "INSERT INTO t VALUES (1, 0, '', 'exclude-me'), (2, 0, 'erase-me', '');"
                        + "CREATE TABLE still (id int PRIMARY KEY); INSERT INTO still VALUES (1)");
        rig.configure("consistent.tables", "t,still");
        rig.configure("consistent.interval", "100ms");
        rig.configure("trash.retention", "1s");
        rig.start();
        rig.run("wait").orThrow();
        rig.source().sql("DELETE FROM t WHERE id = 2");
        rig.sync();
        rig.product().stop();
        rig.configure("column.exclude.list", "app.t.secret");
        rig.skip("app.t.secret");
        rig.start();
        rig.run("wait").orThrow();

        String twice = "SELECT (SELECT sum(n) FROM app_consistent.t) - sum(n) + (SELECT sum(sleepEachRow(1)) FROM"
                + " numbers(%d)) FROM app_consistent.t WHERE id IN (SELECT id FROM app_consistent.still) SETTINGS"
                + " max_block_size = 1, enable_shared_storage_snapshot_in_query = 0, apply_prewhere_after_final = 1";
        CompletableFuture<String> slow =
                CompletableFuture.supplyAsync(() -> rig.replica().sql(twice.formatted(1)), OWN_THREAD);
        CompletableFuture<String> tooSlow =
                CompletableFuture.supplyAsync(() -> rig.replica().sql(twice.formatted(6)), OWN_THREAD);
        while (!slow.isDone()) {
            rig.source().sql("UPDATE t SET n = n + 1");
            rig.run("wait").orThrow();
        }
        assertThat(slow.join()).isEqualTo("0");
        assertThatThrownBy(tooSlow::join).hasMessageContaining("more than 5 seconds after its first consistent view");

        rig.await(() -> rig.checkNowhere("erase-me"));
        rig.await(() -> rig.checkNowhere("exclude-me"));
        String parts = "SELECT count() FROM system.parts WHERE active AND rows > 0 AND database = ";
        rig.await(() -> assertThat(rig.replica().sql(parts + "'lockstep_consistent' AND table LIKE 'app%'"))
                .isEqualTo(rig.replica().sql(parts + "'app' AND table != 'parity_mark'")));
        assertThat(rig.replica().sql("SELECT max(data_version) FROM system.parts WHERE table LIKE 'app_still%'"))
                .as("a table that does not change is attached once in each run")
                .isEqualTo("2");
    }

    @Test
    void aViewThatStandsStillIsDroppedOnceItsValuesAreHidden(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source()
                .sql("CREATE TABLE t (id int PRIMARY KEY, secret text); INSERT INTO t VALUES (1, 'mask-me');"
                        + "CREATE TABLE stuck (id int PRIMARY KEY)");
        rig.configure("consistent.tables", "t,stuck");
        rig.start();
        rig.run("wait").orThrow();
        rig.product().stop();
        rig.replica().sql("ALTER TABLE app.stuck ADD CONSTRAINT small CHECK id < 0");
        rig.source().sql("INSERT INTO stuck VALUES (1)");
        rig.configure("column.mask.with.3.chars", "t.secret");
        rig.launch();
        rig.await(() -> rig.checkNowhere("mask-me"));

        rig.replica().sql("ALTER TABLE app.stuck DROP CONSTRAINT small");
        rig.run("wait", "--timeout", "5m").orThrow();
        assertThat(rig.replica().sql("SELECT secret FROM app_consistent.t")).isEqualTo("***");
    }

    @Test
    void waitReturnsOnceCommitsAreVisibleOrSaysWhatIsMissing(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY)");
        rig.configure("consistent.tables", "t");
        rig.configure("consistent.interval", "1h");
        rig.configure("copy.rows.per.second", 20);
        rig.start();
        Http api = Http.of(rig);
        for (int id = 1; id <= 2; id++) {
            rig.source()
                    .sql("INSERT INTO t VALUES (" + id + "); CREATE TABLE new" + id
                            + " (n int PRIMARY KEY); INSERT INTO new" + id + " VALUES (1)");
            rig.run("wait", "--timeout", "2m").orThrow();
            assertThat(rig.replica()
                            .sql("SELECT (SELECT count() FROM app.t FINAL), (SELECT count() FROM app.new" + id
                                    + " FINAL), count() FROM app_consistent.t"))
                    .isEqualTo(id + "\t1\t" + id);
        }
        assertThat(api.post("/api/wait")
                        .ok()
                        .at("/consistent_views/lag_seconds")
                        .isNumber())
                .isTrue();
        assertThat(api.post("/api/wait", "{\"timeout_seconds\": 0}").problem(400))
                .contains("above zero");
        assertThat(rig.run("wait", "--timeout", "soon").err()).contains("such as 90s");

        rig.source().sql("INSERT INTO t SELECT generate_series(3, 50000); ALTER TABLE t ADD r float8 DEFAULT random()");
        rig.await(() -> assertThat(
                        api.post("/api/wait", "{\"timeout_seconds\": 0.5}").problem(503))
                .contains("waiting for the copy of public.t"));
        rig.await(() -> assertThat(rig.run("status").out()).contains("waiting for the copy of public.t"));
        assertThat(rig.replica().sql("SELECT * FROM app_consistent.t ORDER BY id"))
                .isEqualTo("1\n2");

        rig.product().kill();
        rig.configure("skip_replica_start", true);
        rig.launch();
        api.awaitState("paused");
        CommandResult paused = rig.run("wait", "--timeout", "100ms");
        assertThat(paused.status()).isEqualTo(2);
        assertThat(paused.err()).contains("The pipeline is paused");
    }
}
