package io.lockstep.daemon.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.cli.ApiClient;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.verify.Verifier;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(Rigs.Shared.class)
class VerifyRoutesTest {
    @Test
    void answerWithResultsProgressAndProblems(Rigs rigs, @TempDir Path folder) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 100)");
        rig.configure("copy.rows.per.second", 100);
        rig.start();
        Http http = Http.of(rig);
        new VerifyRig(rig, folder).damage("t", "DELETE WHERE id = 1");

        assertThat(http.post("/api/verify")
                        .ok()
                        .at("/tables/1/counts/missing_in_target")
                        .asInt())
                .isOne();
        assertThat(http.post("/api/repair", "{\"tables\": [\"t\"]}")
                        .ok()
                        .at("/tables/0/mended")
                        .asInt())
                .isOne();
        assertThat(http.post("/api/verify", "{\"table\": \"t\"}").problem(400)).contains("unknown field 'table'");
        assertThat(http.post("/api/verify", "{\"tables\": [null]}").problem(400))
                .contains("cannot be null");
        assertThat(http.post("/api/repair", "{\"plan\": {}}").problem(400)).contains("list of tables");
        assertThat(http.post("/api/resync").problem(400)).contains("Name the tables");
        assertThat(http.post("/api/resync", "{\"tables\": [\"absent\"]}").problem(422))
                .contains("absent");

        RemoteBackend backend = new RemoteBackend(new ApiClient(URI.create(http.url()), null, null));
        StringWriter terminal = new StringWriter();
        new ProgressBar(backend, new PrintWriter(terminal))
                .during(() -> backend.verify(new Verifier.VerifyRequest(List.of("t"), null, false)));
        assertThat(terminal.toString()).containsPattern("\\[#+-+] \\d+% {2}0 of 1 table");
    }
}
