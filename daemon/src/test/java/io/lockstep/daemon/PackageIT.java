package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Installation;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Child;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.PostgresServer;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.TestServer;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Isolated;

/** The tarball, the .deb and the image's scripts. Nothing is installed on the machine, and no container runs. */
@ExtendWith(Rigs.Shared.class)
@Isolated
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PackageIT {
    private static final Pattern LINK = Pattern.compile("]\\(([\\w./-]+)[#)]");

    @AutoClose
    private final Installation installed = new Installation();

    @AfterEach
    void endProcesses() {
        installed.killAll();
    }

    @Test
    void theTarballHoldsAllThatAnOperatorNeeds() {
        assertThat(installed.run(installed.lockstep("--version")).orThrow())
                .isEqualTo("lockstep " + Installation.VERSION + "\n");
        Stream.of("LICENSE", "examples/mysql.yml", "monitoring/alerts.yml", "docs/runbook.md")
                .forEach(file -> assertThat(installed.resolve(file)).isNotEmptyFile());
        assertThat(installed.resolve("licenses/THIRD-PARTY.txt")).content().contains("mysql-connector-j", "javalin");
        assertThat(installed.resolve("lib")).isDirectoryNotContaining("regex:.*(testkit|junit|selenium).*");
    }

    @Test
    void theTarballReplicatesByItsReadme(Rigs rigs) throws IOException {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql(Orders.CREATE);
        List<String> steps = steps(installed.resolve("README.md"), rig);
        String environment = "export LOCKSTEP_CLI_PORT=" + Ports.free() + "\n";

        installed.start(
                List.of("sh", "-ec", environment + steps.get(0).replace("bin/lockstep run", "exec bin/lockstep run")));
        rig.sync();

        String variables = steps.get(0).lines().findFirst().orElseThrow() + "\n";
        assertThat(installed
                        .run(List.of("sh", "-ec", environment + variables + steps.get(1)))
                        .orThrow())
                .contains("app.orders");
        assertThat(installed.resolve("lockstep.yml")).content().doesNotContain(TestServer.PASSWORD);
        assertNoDeadLinks(installed.resolve("README.md"));
    }

    @Test
    void initAsksForWhatItIsNotGiven(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        String answers = "postgresql://" + login(rig.source()).replace("@", ":" + TestServer.PASSWORD + "@") + "/app\n"
                + "http://default@" + rig.replica().host() + ":" + rig.replica().port() + "\n";

        assertThat(CommandResult.of(installed.lockstep("init", "-c", "asked.yml"), installed.resolve("."), answers)
                        .orThrow())
                .contains("Source, as", "ClickHouse, as", "Ready to run.", "Export SOURCE_PASSWORD for");
        assertThat(installed.resolve("asked.yml"))
                .content()
                .contains("${SOURCE_PASSWORD}")
                .doesNotContain(TestServer.PASSWORD);
    }

    @Test
    void theDebHasAManPageCompletionAndAManual() throws IOException {
        Path share = unpackDeb().resolve("usr/share");
        String page = installed
                .run(List.of(
                        "gzip", "-dc", share.resolve("man/man1/lockstep.1.gz").toString()))
                .orThrow()
                .replace("\\-", "-");
        Main.commandLine("").getSubcommands().forEach((verb, command) -> assertThat(page)
                .contains(".SS lockstep " + verb + "\n")
                .contains(command.getCommandSpec().optionsMap().keySet()));
        assertThat(share.resolve("bash-completion/completions/lockstep"))
                .hasContent(installed.run(installed.lockstep("completion")).orThrow());
        assertNoDeadLinks(share.resolve("doc/lockstep/README.md"));
    }

    @Test
    void theDebReplicatesByItsReadmeAndItsUnitsCommandLine(Rigs rigs) throws IOException {
        Path root = unpackDeb();
        List<String> command = commandOfUnit(root, "lockstep");
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql(Orders.CREATE);
        for (String file : List.of("source-password", "clickhouse-password")) {
            Files.writeString(root.resolve("etc/lockstep/" + file), TestServer.PASSWORD + "\n");
        }
        String init = steps(root.resolve("usr/share/doc/lockstep/README.md"), rig)
                .get(1)
                .replaceFirst("sudo systemctl .*", "")
                .replace("/etc/", root + "/etc/")
                .replace("sudo lockstep init", root + "/usr/bin/lockstep init --set cli.port=0");
        installed.run(List.of("sh", "-ec", init)).orThrow();
        installed.start(command);
        rig.sync();
    }

    @Test
    void theDebSamplesWithTelemetrysUnit(Rigs rigs) throws IOException {
        List<String> command = commandOfUnit(unpackDeb(), "lockstep-telemetry");
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.configure("telemetry.otlp.grpc.port", 0);
        rig.configure("telemetry.otlp.http.port", 0);
        CommandResult check = installed.run(
                installed.lockstep("check", "--config", rig.configFile().toString()));
        assertThat(check.status()).isEqualTo(1);
        assertThat(check.out()).contains("CREATE EXTENSION pg_stat_statements;", "Ready to run.");

        try (SourceServer source = PostgresServer.start("-cshared_preload_libraries=pg_stat_statements")) {
            source.sql("CREATE EXTENSION pg_stat_statements");
            rig.configureHosts(source);
            Files.write(installed.resolve("root/etc/lockstep/telemetry.yml"), Files.readAllBytes(rig.configFile()));
            Child telemetry = installed.start(command);
            rig.await(() -> assertThat(rig.replica().sql("SELECT count() FROM pg_stat_ch.statement_snapshots"))
                    .isNotEqualTo("0"));
            source.sql("SELECT 1 AS last_words");
            telemetry.signal("TERM");
            assertThat(installed.exitStatus(telemetry)).isEqualTo(143);
            assertThat(rig.replica().sql("SELECT query_text FROM pg_stat_ch.statement_samples"))
                    .contains("SELECT $1 AS last_words");
        }
    }

    @Test
    void theImagesEntryPointRunsFromTheEnvironmentAlone(Rigs rigs) throws IOException {
        for (String script : List.of("entrypoint", "healthcheck")) {
            Files.copy(
                    Path.of("../docker", script),
                    installed.resolve("bin/" + script),
                    StandardCopyOption.COPY_ATTRIBUTES);
        }
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(Orders.CREATE);
        rig.configure("cli.token", "open-sesame");
        assertThat(installed.run(inContainer(rig, "bin/healthcheck")).status()).isEqualTo(1);

        installed.start(inContainer(rig, "bin/entrypoint"));
        rig.sync();
        installed.run(inContainer(rig, "bin/healthcheck")).orThrow();
        assertThat(installed.run(inContainer(rig, "bin/lockstep", "status")).orThrow())
                .contains("public.orders");
    }

    /** Not with dpkg-deb, which only Debian has. */
    private Path unpackDeb() {
        Path deb =
                Path.of("target/lockstep_" + Installation.VERSION + "_all.deb").toAbsolutePath();
        installed
                .run(List.of("sh", "-ec", "mkdir -p root; ar p \"$0\" data.tar.gz | tar -xzC root", deb.toString()))
                .orThrow();
        return installed.resolve("root");
    }

    private static List<String> commandOfUnit(Path root, String name) throws IOException {
        List<String> unit = Files.readAllLines(root.resolve("lib/systemd/system/" + name + ".service"));
        assertThat(unit).contains("RestartPreventExitStatus=2", "SuccessExitStatus=143", "User=lockstep");
        return unit.stream()
                .filter(line -> line.startsWith("ExecStart="))
                .flatMap(line -> Stream.of(line.substring("ExecStart=".length()).split(" ")))
                .map(word -> word.startsWith("/") ? root + word : word)
                .toList();
    }

    /** A README's blocks of commands, with the rig's servers in place of the examples. */
    private static List<String> steps(Path readme, Rig rig) throws IOException {
        return Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(readme))
                .results()
                .map(block -> block.group(1)
                        .replace("'...'", TestServer.PASSWORD)
                        .replace("lockstep@db.example.com:3306", login(rig.source()))
                        .replace("lockstep@ch.example.com:8123", login(rig.replica())))
                .toList();
    }

    private static String login(TestServer server) {
        return server.user() + "@" + server.host() + ":" + server.port();
    }

    /** In the README, the changelog and the manual. */
    private static void assertNoDeadLinks(Path readme) throws IOException {
        List<Path> pages = new ArrayList<>(List.of(readme, readme.resolveSibling("CHANGELOG.md")));
        try (Stream<Path> manual = Files.list(readme.resolveSibling("docs"))) {
            manual.filter(page -> page.toString().endsWith(".md")).forEach(pages::add);
        }
        for (Path page : pages) {
            assertThat(LINK.matcher(Files.readString(page)).results().map(link -> link.group(1)))
                    .as("the links of %s that leave the package", page.getFileName())
                    .filteredOn(target -> !Files.exists(page.resolveSibling(target)))
                    .isEmpty();
        }
    }

    private static List<String> inContainer(Rig rig, String... words) {
        List<String> command = new ArrayList<>(List.of("env"));
        rig.settings()
                .forEach((key, value) ->
                        command.add("LOCKSTEP_" + key.toUpperCase(Locale.ROOT).replace('.', '_') + "=" + value));
        command.addAll(List.of(words));
        return command;
    }
}
