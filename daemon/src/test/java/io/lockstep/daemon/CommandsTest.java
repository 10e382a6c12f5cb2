package io.lockstep.daemon;

import static io.lockstep.daemon.ControlCommandsTest.started;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** check, status, teardown and the command line itself. */
@ExtendWith(Rigs.Shared.class)
class CommandsTest {
    private static final String CREATED_ON_POSTGRES =
            "SELECT (SELECT count(*) FROM pg_replication_slots) + (SELECT count(*) FROM pg_publication)";

    @ParameterizedTest
    @EnumSource
    void checkShowsWhatWouldBeReplicatedAndChangesNothing(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql(Orders.CREATE + "CREATE TABLE clicks (n int)");
        String footprint = flavor.pick("SELECT @@gtid_executed", CREATED_ON_POSTGRES);
        String before = rig.source().sql(footprint) + rig.replica().sql("SHOW DATABASES");

        assertThat(rig.run("check").orThrow())
                .containsPattern("\\.orders +[\\d,]+ +[\\d.]+ \\w*B +app\\.orders +created")
                .containsPattern("COSTLY +\\w+\\.clicks: ")
                .contains("3 tables")
                .endsWith("Ready to run.\n")
                .doesNotContain("CREATE TABLE");
        assertThat(rig.run("check", "--show-ddl").orThrow())
                .containsPattern("CREATE TABLE.*`orders`")
                .contains("ReplacingMergeTree(");
        assertThat(rig.source().sql(footprint) + rig.replica().sql("SHOW DATABASES"))
                .isEqualTo(before);
    }

    @Test
    void checkListsEveryProblemWithAFixThatWorks(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("""
            DROP USER IF EXISTS weak; CREATE USER weak IDENTIFIED BY '%s'; GRANT SELECT ON *.* TO weak;
            SET GLOBAL binlog_format = STATEMENT\
            """.formatted(rig.source().password()));
        rig.configure("database.user", "weak");
        rig.configure("favourite.colour", "blue");

        CommandResult check = rig.run("check");
        assertThat(check.status()).as(check.err()).isEqualTo(1);
        assertThat(check.out()).contains("binlog_format", "REPLICATION SLAVE", "favourite.colour", "fix 2 errors");
        check.out().lines().filter(line -> line.contains("Fix: ")).forEach(line -> rig.source()
                .sql(line.replace("Fix: ", "")));
        rig.run("check").orThrow();
    }

    @ParameterizedTest
    @EnumSource
    void checkNamesBothWrongPasswordsAtOnce(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.configure("database.password", "wrong-one");
        rig.configure("clickhouse.server.password", "wrong-two");

        CommandResult check = rig.run("check");
        assertThat(check.status()).isEqualTo(2);
        assertThat(check.err())
                .hasLineCount(2)
                .contains("database.password", "clickhouse.server.password")
                .doesNotContain("wrong-");
    }

    @Test
    void statusIsATableOrJsonOrAWatch(Rigs rigs) {
        Rig rig = started(rigs.fresh(Flavor.MYSQL));
        Http api = Http.of(rig);
        api.awaitState("streaming");
        assertThat(rig.run("status").orThrow())
                .containsPattern("State +streaming")
                .containsPattern("TABLE +STATE +LAG +WRITTEN ")
                .containsPattern("app\\.orders +streaming +[0-9.]+ s +3 +never");
        assertThat(rig.product()
                        .run(List.of("status", "--json", "--url", api.url()))
                        .orThrow())
                .hasLineCount(1)
                .startsWith("{\"name\":\"parity\",\"state\":\"streaming\"");

        rig.product().stop();
        CommandResult stopped = rig.run("status");
        assertThat(stopped.status()).isEqualTo(2);
        assertThat(stopped.err()).hasLineCount(1).startsWith("Nothing answers at " + api.url());

        StringWriter frames = new StringWriter();
        PrintWriter closesWhenStreaming = new PrintWriter(frames) {
            @Override
            public boolean checkError() {
                if (frames.toString().lines().count() == 1) {
                    rig.start();
                }
                return frames.toString().contains("\"streaming\"");
            }
        };
        String[] watch = {"status", "--watch", "--json", "--url", api.url()};
        assertThat(Main.execute(watch, closesWhenStreaming, closesWhenStreaming))
                .isZero();
        assertThat(frames.toString().lines().findFirst().orElseThrow()).contains("\"state\":\"unreachable\"");
    }

    @Test
    void teardownDropsWhatAStoppedPipelineCreated(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("CREATE PUBLICATION theirs");
        started(rig);
        CommandResult running = rig.run("teardown", "--yes");
        assertThat(running.status()).isEqualTo(2);
        assertThat(running.err()).contains("is running");
        rig.sync();

        rig.product().stop();
        assertThat(rig.run("teardown", "--yes").orThrow()).containsPattern("Dropped .*slot");
        assertThat(rig.source().sql(CREATED_ON_POSTGRES)).isEqualTo("1");
        assertThat(rig.run("teardown", "--yes").orThrow()).contains("nothing");
        rig.checkEqual();

        rig.source().sql("DELETE FROM orders WHERE id = 1");
        rig.start();
    }

    @Test
    void aMistakeInUsageGetsAHintAndStatusTwo() {
        assertThat(execute("stauts")).satisfies(outcome -> refused(outcome, "status"));
        assertThat(execute("run", "--confg", "x")).satisfies(outcome -> refused(outcome, "--config"));
        assertThat(execute("no-such.yml")).satisfies(outcome -> refused(outcome, "no-such.yml"));
        assertThat(execute("status", "--url", "port")).satisfies(outcome -> refused(outcome, "--url must look like"));
    }

    @Test
    void helpAndCompletionKnowEveryCommand() {
        String[] verbs = {"run", "check", "status", "pause", "resume", "restart", "reload", "skip-ddl", "teardown"};
        assertThat(execute("--help").orThrow()).contains(verbs);
        String script = execute("completion").orThrow() + """
            COMP_WORDS=(lockstep restart --acc) COMP_CWORD=2 COMP_LINE='lockstep restart --acc'
            _complete_lockstep; echo "${COMPREPLY[*]}"
            """;
        assertThat(script).contains(verbs);
        assertThat(CommandResult.of(List.of("bash"), Path.of("."), script)
                        .orThrow()
                        .strip())
                .isEqualTo("--accept-gap");
    }

    @Test
    void eachHelpHasTheCommandsNameAndExamplesThatParse() {
        CommandLine all = Main.commandLine("");
        assertThat(all.getSubcommands()).containsKeys("run", "completion");
        all.getSubcommands().forEach((verb, command) -> {
            String help = execute(verb, "--help").orThrow();
            assertThat(help).startsWith("Usage: lockstep " + verb + " ").contains("\nExamples:\n");
            assertThat(execute("help", verb).orThrow()).isEqualTo(help);
            CommandSpec spec = command.getCommandSpec();
            assertThat(spec.args()).allSatisfy(argument -> assertThat(argument.description())
                    .as("%s of %s", argument, verb)
                    .isNotEmpty());
            assertThat(spec.usageMessage().footer())
                    .as("the footer of %s, which holds its examples", verb)
                    .anyMatch(example -> example.contains("lockstep " + verb))
                    .allSatisfy(example -> {
                        all.parseArgs(example.replaceAll(".*?lockstep (.*?)(\\)| &&.*)?$", "$1")
                                .replaceAll("'.*?'", "quoted")
                                .split("[\\s\\\\]+"));
                    });
        });
    }

    @Test
    void anotherKindOfServerIsNamed(Rigs rigs) {
        Rig mysql = rigs.fresh(Flavor.MYSQL);
        Rig postgres = rigs.fresh(Flavor.POSTGRES);
        mysql.configureHosts(postgres.source());
        refused(mysql.run("check"), "is PostgreSQL, but is configured as MySQL. Set database.dbname");
        postgres.configureHosts(mysql.source());
        refused(postgres.run("check"), "is MySQL or MariaDB, but is configured as PostgreSQL");
        mysql.configure(
                "database.hostname",
                mysql.replica().host() + ":" + mysql.replica().port());
        refused(mysql.run("check"), "speaks HTTP");
        mysql.routeReplicaThrough(postgres.source().port());
        mysql.configureHosts(mysql.source());
        refused(mysql.run("check"), "leads to its HTTP port");
    }

    private static void refused(CommandResult outcome, String hint) {
        assertThat(outcome.status()).isEqualTo(2);
        assertThat(outcome.err()).contains(hint).doesNotContain("\tat ");
    }

    private static CommandResult execute(String... words) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Main.execute(words, new PrintWriter(out), new PrintWriter(err));
        return new CommandResult(status, out.toString(), err.toString());
    }
}
