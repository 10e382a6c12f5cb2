package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Installation;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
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
    void theDebReplicatesWithItsUnitsCommandLine(Rigs rigs) throws IOException {
        Path deb =
                Path.of("target/lockstep_" + Installation.VERSION + "_all.deb").toAbsolutePath();
        Path root = installed.resolve("root");
        // Not dpkg-deb, which only Debian has.
        installed
                .run(List.of("sh", "-ec", "mkdir root; ar p \"$0\" data.tar.gz | tar -xzC root", deb.toString()))
                .orThrow();
        List<String> unit = Files.readAllLines(root.resolve("lib/systemd/system/lockstep.service"));
        assertThat(unit).contains("RestartPreventExitStatus=2", "SuccessExitStatus=143", "User=lockstep");
        List<String> command = unit.stream()
                .filter(line -> line.startsWith("ExecStart="))
                .flatMap(line -> Stream.of(line.substring("ExecStart=".length()).split(" ")))
                .map(word -> word.startsWith("/") ? root + word : word)
                .toList();

        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql(Orders.CREATE);
        Files.copy(rig.configFile(), root.resolve("etc/lockstep/config.yml"), StandardCopyOption.REPLACE_EXISTING);
        installed.start(command);
        rig.sync();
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

    private static List<String> inContainer(Rig rig, String... words) {
        List<String> command = new ArrayList<>(List.of("env"));
        rig.settings()
                .forEach((key, value) ->
                        command.add("LOCKSTEP_" + key.toUpperCase(Locale.ROOT).replace('.', '_') + "=" + value));
        command.addAll(List.of(words));
        return command;
    }
}
