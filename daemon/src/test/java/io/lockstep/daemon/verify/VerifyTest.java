package io.lockstep.daemon.verify;

import static io.lockstep.daemon.verify.VerifyRig.samples;
import static io.lockstep.daemon.verify.VerifyRig.table;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.verify.Report;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rigs.Shared.class)
class VerifyTest {
    private static final String LAST_BYTE = "concat(substring(#, 1, length(#) - 1), 'X')";
    private static final String LAST_BIT = "reinterpretAsFloat%d(bitXor(reinterpretAsUInt%<d(#), 1))";

    /** A column's type and value on each source, empty where that has none, and the least change in ClickHouse. */
    private static final List<Family> FAMILIES = List.of(
            new Family("i", "int", "n", "int", "n", "# + 1"),
            new Family("u", "bigint unsigned", "18446744073709551615 - n", "bigint", "-n", "bitXor(#, 1)"),
            new Family("b", "bit(1)", "n % 2", "boolean", "n % 2 = 0", "NOT #"),
            new Family("f", "float", "n / 7", "real", "n / 7.0", LAST_BIT.formatted(32)),
            new Family("d", "double", "n / 7", "double precision", "n / 7.0", LAST_BIT.formatted(64)),
            new Family("m", "decimal(12,2)", "n / 100", "numeric(12,2)", "n / 100.0", "# + toDecimal32('0.01', 2)"),
            new Family("w", "decimal(65,30)", "n / 3", "numeric(65,30)", "n / 3.0", "# + toDecimal256('1e-30', 30)"),
            new Family("s", "text", "repeat(n, 40)", "text", "repeat(n::text, 40)", LAST_BYTE),
            new Family("x", "blob", "unhex(hex(-n))", "bytea", "int8send(-n)", "concat(#, '\\0')"),
            new Family("e", "enum('a','b')", "'a'", "mood", "'a'", "'b'"),
            new Family("j", "json", "json_array(n)", "jsonb", "jsonb_build_array(n)", LAST_BYTE),
            new Family("o", "date", "'2020-02-29'", "date", "'2020-02-29'", "# + 1"),
            new Family("t", "datetime(6)", "now(6)", "timestamp", "now()", "addMicroseconds(#, 1)"),
            new Family("z", "timestamp(3)", "now(3)", "timestamptz(3)", "now()", "addMilliseconds(#, 1)"),
            new Family("h", "time(6)", "'-01:02:03.000004'", "time", "'01:02:03.000004'", LAST_BYTE),
            new Family("nothing", "text", "NULL", "text", "NULL", "''"),
            new Family("g", "point", "point(n, 1)", "", "", LAST_BYTE),
            new Family(
                    "q",
                    "",
                    "",
                    "uuid",
                    "lpad(n::text, 32, '0')::uuid",
                    "toUUID(concat('1', substring(toString(#), 2)))"),
            new Family("a", "", "", "int[]", "ARRAY[n, NULL]", "[#[1], 0]"));

    private record Family(
            String name, String mysqlType, String mysqlValue, String pgType, String pgValue, String damage) {}

    @TempDir
    private Path folder;

    @ParameterizedTest
    @EnumSource
    void findsTheLeastChangeToEachTypeAmongManyRows(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        VerifyRig verifier = new VerifyRig(rig, folder);
        List<Family> families = FAMILIES.stream()
                .filter(family ->
                        !flavor.pick(family.mysqlType(), family.pgType()).isEmpty())
                .toList();
        rig.source()
                .sql(flavor.pick("", "CREATE TYPE mood AS ENUM ('a', 'b');") + "CREATE TABLE t (id int PRIMARY KEY"
                        + families.stream()
                                .map(one -> ", " + one.name() + " " + flavor.pick(one.mysqlType(), one.pgType()))
                                .collect(joining())
                        + ")");
        verifier.fill(
                "t",
                30_000,
                families.stream()
                        .map(family -> flavor.pick(family.mysqlValue(), family.pgValue()))
                        .collect(joining(", ", "n, ", "")));
        rig.launch();
        assertThat(table(verifier.verify(0), "t").sourceRows()).isEqualTo(30_000);

        // A report samples ten of a kind, so the families are compared in two halves.
        List<String> wanted = new ArrayList<>();
        for (Family family : families) {
            int id = 1_500 * (1 + wanted.size());
            verifier.damage(
                    "t",
                    "UPDATE " + family.name() + " = " + family.damage().replace("#", family.name()) + " WHERE id = "
                            + id);
            wanted.add("value_mismatch id = " + id + " [" + family.name() + "]");
        }
        assertThat(table(verifier.verify(1), "t").differingRows()).isEqualTo(families.size());
        assertThat(Stream.of("id <= 15000", "id > 15000")
                        .flatMap(half -> samples(table(verifier.verify(1, "-t", "t", "--where", half), "t")).stream()))
                .containsExactlyInAnyOrderElementsOf(wanted);

        verifier.run(0, "repair");
        verifier.verify(0);
    }

    @ParameterizedTest
    @EnumSource
    void namesEachKindWhateverTheKey(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("""
                CREATE TABLE pairs (a varchar(9), b int, v varchar(40), PRIMARY KEY (a, b));
                INSERT INTO pairs VALUES ('a', 1, 'x'), ('B', 1, '<b>secret</b> | [x](y)'), ('é', 2, 'z'), ('d', 1, NULL);
                CREATE TABLE heap (n int, v varchar(9));
                INSERT INTO heap VALUES (1, 'x'), (1, 'x'), (1, 'x'), (2, NULL), (3, 'z');
                """ + flavor.pick("", "ALTER TABLE heap REPLICA IDENTITY FULL"));
        rig.start();
        verifier.verify(0);
        verifier.damage("pairs", "UPDATE v = 'y' WHERE a = 'B'");
        verifier.damage("pairs", "DELETE WHERE a = 'é'");
        verifier.damage("heap", "DELETE WHERE n = 1");
        verifier.damage("heap", "UPDATE v = '' WHERE n = 2");
        rig.replica()
                .sql("INSERT INTO app.pairs (a, b, v, _version, is_deleted) SELECT a, b, v, _version + 1, 1"
                        + " FROM app.pairs FINAL WHERE a = 'd' UNION ALL SELECT 'A', 1, 'x', 1, 0");

        Report report = verifier.verify(1);
        assertThat(samples(table(report, "pairs")))
                .containsExactlyInAnyOrder(
                        "value_mismatch a = 'B', b = 1 [v]",
                        "missing_in_target a = 'é', b = 2 []",
                        "delete_mismatch a = 'd', b = 1 []",
                        "extra_in_target a = 'A', b = 1 []");
        assertThat(samples(table(report, "heap")))
                .containsExactlyInAnyOrder(
                        "missing_in_target 3 rows [n, v]",
                        "missing_in_target 1 row [n, v]",
                        "extra_in_target 1 row [n, v]");
        assertThat(folder.resolve("report.json")).content().contains("\"delete_mismatch\" : 1", "<b>secret</b>");
        assertThat(folder.resolve("report.md")).content().contains("\\<b\\>secret\\</b\\> \\| \\[x\\](y)");

        assertThat(verifier.run(1, "verify", "--no-values", "--report", folder.toString()))
                .doesNotContain("secret");
        assertThat(Stream.of("report.json", "report.md", "plan.json").map(folder::resolve))
                .allSatisfy(file -> assertThat(file).content().doesNotContain("secret"));

        verifier.run(0, "repair", "--plan", verifier.plan());
        rig.sync();
    }

    @ParameterizedTest
    @EnumSource
    void raisesNoFalseAlarmUnderHeavyWrites(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("""
                CREATE TABLE spread (id int PRIMARY KEY, n int);
                CREATE TABLE hot (id varchar(9) PRIMARY KEY, n int);
                INSERT INTO hot VALUES ('flips', 0), ('counts', 0), ('calm', 0);
                CREATE TABLE heap (n int);
                """ + flavor.pick("", "ALTER TABLE heap REPLICA IDENTITY FULL"));
        verifier.fill("spread", 20_000, "n, 0");
        rig.start();
        try (ConcurrentWriters writers = new ConcurrentWriters(rig)) {
            writers.add(turn -> "UPDATE spread SET n = n + 1 WHERE id = " + (2 + turn * 7919L % 19_999));
            writers.add(turn -> switch (turn % 8) {
                case 0 -> "UPDATE hot SET n = 1 - n WHERE id = 'flips'";
                case 1 -> "UPDATE hot SET n = n + 1 WHERE id = 'counts'";
                case 2 -> "INSERT INTO hot VALUES ('blinks', 0)";
                case 3 -> "INSERT INTO heap VALUES (-1), (" + turn + ")";
                case 4 -> "UPDATE spread SET id = -id WHERE id = " + (2 + turn / 8);
                case 5 -> "DELETE FROM hot WHERE id = 'blinks'";
                case 6 -> "DELETE FROM heap WHERE n = -1";
                default -> "INSERT INTO spread VALUES (" + (100_000 + turn) + ", 0)";
            });
            for (int round = 0; round < 3; round++) {
                long before = writers.statements();
                CommandResult outcome = rig.run("verify", "--report", folder.toString());
                assertThat(outcome.status()).as(outcome.out() + outcome.err()).isIn(0, 2);
                assertThat(writers.statements()).isGreaterThan(before);
                Report report = verifier.report();
                assertThat(report.tables()).allSatisfy(table -> {
                    assertThat(table.differingRows()).isZero();
                    assertThat(table.trouble()).isNull();
                });
                assertThat(table(report, "spread").verdict()).isEqualTo(Report.Verdict.EQUAL);
                assertThat(table(report, "hot").undecided()).isLessThanOrEqualTo(3);
            }

            verifier.damage("spread", "UPDATE n = -1 WHERE id = 1");
            assertThat(samples(table(verifier.verify(1, "-t", "spread"), "spread")))
                    .containsExactly("value_mismatch id = 1 [n]");
            verifier.run(0, "repair", "-t", "spread");
        }
        verifier.verify(0);
        rig.sync();
    }

    @Test
    void aRowThatNeverHoldsStillIsUndecided(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)");
        // Each read of the row then takes long enough for it to change.
        rig.configure("copy.rows.per.second", 2);
        rig.start();
        try (ConcurrentWriters writers = new ConcurrentWriters(rig)) {
            writers.add(turn -> "UPDATE t SET n = n + 1");
            assertThat(table(verifier.verify(2, "-t", "t"), "t").undecided()).isEqualTo(1);
        }
    }

    @Test
    void knowsWhatTheSettingsMakeDifferentOnPurpose(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.configure("on.unfit.value", "nearest");
        rig.configure("ignore_delete", true);
        rig.configure("binary.handling.mode", "hex");
        rig.configure("clickhouse.datetime.timezone", "Asia/Kolkata");
        rig.configure("column_type_override.direct.app.t.code", "Int32");
        rig.configure("column_type_override.direct.app.t.local", "DateTime('America/New_York')");
        rig.source().sql("""
                CREATE TABLE t (id varbinary(4) PRIMARY KEY, day date, code varchar(9), local datetime, at timestamp);
                INSERT INTO t VALUES (0xFF00, '1000-01-01', '007', '2020-07-01 12:00', '2020-07-01 12:00'),
                    (0x01, '2020-01-01', 'none', NULL, NULL), (0x02, NULL, NULL, NULL, NULL)
                """);
        rig.launch();
        verifier.verify(0);
        rig.source().sql("DELETE FROM t WHERE id = 0x02");
        assertThat(table(verifier.verify(0), "t").targetRows()).isEqualTo(3);

        verifier.damage("t", "UPDATE code = 8, local = local + 3600, day = day + 1 WHERE id = 'ff00'");
        assertThat(samples(table(verifier.verify(1), "t")))
                .containsExactly("value_mismatch id = 0xff00 [day, code, local]");
        verifier.run(0, "repair");
        assertThat(table(verifier.verify(0), "t").targetRows()).isEqualTo(3);
    }

    @Test
    void comparesAHistoryTableByItsCurrentRows(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.configure("replication.history.enable", true);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)");
        rig.launch();
        verifier.verify(0);
        rig.source().sql("UPDATE t SET n = 3 WHERE id = 1; DELETE FROM t WHERE id = 2");
        verifier.verify(0);

        rig.source().sql("SET sql_log_bin = 0; UPDATE t SET n = 4");
        assertThat(samples(table(verifier.verify(1), "t"))).containsExactly("value_mismatch id = 1 [n]");
        verifier.run(0, "repair");
        verifier.verify(0);
    }

    @Test
    void comparesSchemas(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        rig.start();
        rig.source().sql("SET sql_log_bin = 0; ALTER TABLE t ADD hidden int; CREATE TABLE unseen (id int PRIMARY KEY)");

        assertThat(verifier.run(1, "verify")).contains("app.t: column hidden", "app.unseen: the table was made");
        verifier.run(1, "repair");

        verifier.run(0, "restart");
        rig.source().sql("INSERT INTO t VALUES (2, 2)");
        verifier.verify(0);
    }

    @ParameterizedTest
    @EnumSource
    void saysWhyItCouldNotTell(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        VerifyRig verifier = new VerifyRig(rig, folder);
        assertThat(verifier.run(2, "verify")).contains("has never run");
        rig.start();

        assertThat(verifier.run(2, "verify", "--table", "absent")).contains("No replicated table is named absent");
        assertThat(verifier.run(2, "verify", "--where", "absent = 1")).contains("Could not tell", "absent");
        assertThat(verifier.run(2, "verify", "--where", "id.n = 1")).contains("Could not tell");
        assertThat(verifier.run(2, "verify", "--where", "toInt8(id) = 1")).contains("calls toint8");
        verifier.run(0, "pause");
        assertThat(verifier.run(2, "verify")).contains("paused");
        rig.product().stop();
        assertThat(verifier.run(2, "verify")).contains("paused");
    }

    @Test
    void verifiesAndRepairsInTheBackgroundAndKeepsTheResult(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        VerifyRig verifier = new VerifyRig(rig, folder);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)");
        rig.configure("verify.interval", "1s");
        rig.start();
        verifier.damage("t", "UPDATE n = 0 WHERE id = 1");
        rig.await(() -> assertThat(differences(rigs)).containsExactly(1L));
        rig.product().stop();

        rig.configure("verify.interval", "1h");
        rig.launch();
        rig.await(() -> assertThat(differences(rigs)).containsExactly(1L));
        rig.product().stop();

        rig.configure("verify.interval", "1s");
        rig.configure("verify.repair", true);
        rig.start();
        rig.await(() -> assertThat(differences(rigs)).containsExactly(0L));
        rig.await(() -> assertThat(rig.product().log()).contains("in public.t, and repaired them"));
    }

    private static List<Long> differences(Rigs rigs) {
        return rigs.daemon().replicator().status().tables().stream()
                .filter(table -> table.source().name().equals("t"))
                .map(Status.TableStatus::verified)
                .filter(Objects::nonNull)
                .map(Status.Verified::differences)
                .toList();
    }
}
