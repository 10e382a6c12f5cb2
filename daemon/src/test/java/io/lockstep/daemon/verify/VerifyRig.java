package io.lockstep.daemon.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.http.Json;
import io.lockstep.engine.verify.Report;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Rig;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What the tests of verify, repair and resync share. */
record VerifyRig(Rig rig, Path folder) {
    /** Inserts these expressions of {@code n}, for each n from 1 on. */
    void fill(String table, int rows, String values) {
        String insert = rig.flavor()
                .pick(
                        "SET cte_max_recursion_depth = 10000000; INSERT INTO %1$s WITH RECURSIVE s(n) AS"
                                + " (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %2$d) SELECT %3$s FROM s",
                        "INSERT INTO %1$s SELECT %3$s FROM generate_series(1, %2$d) n");
        rig.source().sql(insert.formatted(table, rows, values));
    }

    /** Changes the replica behind Lockstep's back. */
    void damage(String table, String mutation) {
        rig.replica().sql("ALTER TABLE app." + table + " " + mutation + " SETTINGS mutations_sync = 2");
    }

    /** Gives what the command printed. */
    String run(int status, String... words) {
        CommandResult outcome = rig.run(words);
        assertThat(outcome.status()).as(outcome.out() + outcome.err()).isEqualTo(status);
        return outcome.out() + outcome.err();
    }

    Report verify(int status, String... options) {
        run(
                status,
                Stream.concat(Stream.of("verify", "--report", folder.toString()), Stream.of(options))
                        .toArray(String[]::new));
        return report();
    }

    Report report() {
        return Unchecked.get(
                () -> Json.MAPPER.readValue(folder.resolve("report.json").toFile(), Report.class));
    }

    String plan() {
        return folder.resolve("plan.json").toString();
    }

    static Report.TableReport table(Report report, String name) {
        return report.tables().stream()
                .filter(table -> table.name().endsWith("." + name))
                .findFirst()
                .orElseThrow();
    }

    /** Each as its kind, its key and its columns. */
    static List<String> samples(Report.TableReport table) {
        return table.samples().stream()
                .map(sample -> Json.word(sample.kind()) + " " + ReportText.key(sample) + " "
                        + sample.columns().stream().map(Report.Cell::name).toList())
                .toList();
    }
}
