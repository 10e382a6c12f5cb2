package io.lockstep.daemon.verify;

import static io.lockstep.daemon.verify.VerifyRig.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.cli.ApiClient;
import io.lockstep.daemon.http.HttpPort;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.status.Status;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rigs.Shared.class)
class RepairTest {
    @TempDir
    private Path folder;

    @Test
    void keepsToItsBoundAndADryRunChangesNothing(Rigs rigs) {
        VerifyRig verifier = started(rigs.fresh(Flavor.POSTGRES), 100);
        verifier.damage("t", "UPDATE n = -1 WHERE id <= 25");

        assertThat(verifier.run(0, "repair", "--dry-run")).contains("would repair 25 rows");
        assertThat(verifier.run(1, "repair", "--max-actions", "10"))
                .contains("repaired 10 rows", "leaves 15 rows undone");
        assertThat(table(verifier.verify(1), "t").differingRows()).isEqualTo(15);
        assertThat(verifier.run(2, "repair", "--max-actions", "-1")).contains("0 or more");
        assertThat(verifier.run(0, "repair", "--max-actions", "15")).contains("repaired 15 rows");
        assertThat(verifier.run(0, "repair")).contains("nothing to repair");
    }

    @ParameterizedTest
    @EnumSource
    void withNoDaemonAnOldPlanLosesNoChange(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        VerifyRig verifier = started(rig, 100);
        verifier.damage("t", "UPDATE n = -1 WHERE id <= 3");
        verifier.verify(1);
        rig.product().stop();
        rig.source().sql("UPDATE t SET n = 500 WHERE id IN (1, 50); DELETE FROM t WHERE id IN (2, 51)");

        verifier.run(0, "repair", "--plan", folder.resolve("report.json").toString());
        rig.source().sql("UPDATE t SET n = 600 WHERE id = 3");
        rig.start();
        assertThat(verifier.run(0, "status")).doesNotContain("differ");
    }

    @Test
    void outranksWhateverVersionAStrayRowHas(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        VerifyRig verifier = started(rig, 10);
        for (String version : new String[] {"4000000000000000000", "18446744073709551615"}) {
            rig.replica()
                    .sql("INSERT INTO app.t (id, n, _version) VALUES (1, -1, %s), (99, 0, %<s)".formatted(version));
            assertThat(verifier.run(0, "repair")).contains("repaired 2 rows");
            rig.source().sql("UPDATE t SET n = n + 1");
            rig.sync();
        }
    }

    @Test
    void countsExactlyBeyondWhatAPlanListsAndSendsALargePlanInParts(Rigs rigs) throws IOException {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("CREATE TABLE t (id text PRIMARY KEY, n int)");
        verifier.fill("t", 25_000, "lpad(n::text, 100, 'k'), n");
        rig.launch();
        verifier.verify(0);
        verifier.damage("t", "UPDATE n = -1 WHERE 1");

        assertThat(table(verifier.verify(1), "t").differingRows()).isEqualTo(25_000);
        assertThat(Files.size(Path.of(verifier.plan()))).isGreaterThan(2 << 20);
        verifier.run(1, "repair", "--plan", verifier.plan(), "--max-actions", "7000");
        assertThat(rig.replica().sql("SELECT count() FROM app.t FINAL WHERE n > 0"))
                .isEqualTo("7000");
        assertThat(verifier.run(0, "status")).contains("25,000 differ");
        assertThat(verifier.run(0, "repair", "--plan", verifier.plan())).contains("by copying the table");
        verifier.verify(0);
    }

    @Test
    void refusesAPlanThatDoesNotSuit(Rigs rigs) throws IOException {
        VerifyRig verifier = started(rigs.fresh(Flavor.POSTGRES), 1);
        String plan = "{\"tables\": [{\"name\": \"%s\", \"key\": [\"%s\"], \"actions\": [{\"key\": [%s]}]}]}";

        assertThat(refusal(verifier, plan.formatted("absent", "id", "1"))).contains("No replicated table");
        assertThat(refusal(verifier, plan.formatted("t", "n", "1"))).contains("goes by the key [n]");
        assertThat(refusal(verifier, plan.formatted("t", "id", "\"1 OR 1\""))).contains("column id cannot hold that");
        assertThat(refusal(verifier, plan.formatted("t", "id", "1, 2"))).contains("plan.json", "one value for each");
        assertThat(refusal(verifier, "{}")).contains("plan.json is no repair plan");
        assertThat(refusal(verifier, "{\n\"tables\": [,]}")).contains("plan.json, line 2");
    }

    @ParameterizedTest
    @EnumSource
    void readersSeeEveryRowThroughoutAResync(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("CREATE TABLE heap (n int);" + flavor.pick("", "ALTER TABLE heap REPLICA IDENTITY FULL"));
        verifier.fill("heap", 2_000, "n % 10");
        rig.configure("copy.rows.per.second", 4_000);
        started(rig, 2_000);
        verifier.damage("t", "UPDATE n = -1 WHERE id <= 10");

        verifier.run(0, "resync", "--table", "t", "--where", "id <= 4");
        assertThat(table(verifier.verify(1, "-t", "t"), "t").differingRows()).isEqualTo(6);
        CompletableFuture<CommandResult> resync = CompletableFuture.supplyAsync(() -> rig.run("resync", "--all"));
        do {
            assertThat(rig.replica().sql("SELECT count(), (SELECT count() FROM app.heap FINAL) FROM app.t FINAL"))
                    .isEqualTo("2000\t2000");
        } while (!resync.isDone());
        resync.join().orThrow();
        rig.sync();
        assertThat(verifier.run(2, "resync")).contains("--table or --all");
        assertThat(verifier.run(2, "resync", "-t", "t", "--where", "absent = 1"))
                .contains("absent");
        rig.sync();
    }

    @ParameterizedTest
    @EnumSource
    void aTableMayBeAlteredOrDroppedMeanwhile(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.configure("copy.rows.per.second", 1_000);
        VerifyRig verifier = started(rig, 1_500);

        CompletableFuture<CommandResult> verify = CompletableFuture.supplyAsync(() -> rig.run("verify", "-t", "t"));
        RemoteBackend desk = new RemoteBackend(
                new ApiClient(HttpPort.url(Ports.LOOPBACK, rigs.daemon().port()), null, null));
        rig.await(() ->
                assertThat(desk.progress().rowsRead() > 0 || verify.isDone()).isTrue());
        rig.source().sql("ALTER TABLE t ADD m int DEFAULT 7; UPDATE t SET m = id");
        verify.join().orThrow();

        for (String ddl : new String[] {"ALTER TABLE t DROP COLUMN n", "DROP TABLE t"}) {
            CompletableFuture<CommandResult> resync = CompletableFuture.supplyAsync(() -> rig.run("resync", "-t", "t"));
            rig.await(() -> assertThat(rigs.daemon().replicator().status().tables())
                    .flatMap(Status.TableStatus::backfills)
                    .isNotEmpty());
            rig.source().sql(ddl);
            resync.join().orThrow();
            verifier.verify(0);
        }
        rig.sync();
    }

    private VerifyRig started(Rig rig, int rows) {
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY, n int)");
        verifier.fill("t", rows, "n, n");
        rig.start();
        return verifier;
    }

    private static String refusal(VerifyRig verifier, String plan) throws IOException {
        Files.writeString(Path.of(verifier.plan()), plan);
        return verifier.run(2, "repair", "--plan", verifier.plan());
    }
}
