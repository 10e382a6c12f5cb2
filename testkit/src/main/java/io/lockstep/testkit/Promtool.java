package io.lockstep.testkit;

import java.nio.file.Path;
import java.util.List;

/** The {@code promtool} on the path, or else Debian's. That is only unpacked, since installing it would start a server. */
public final class Promtool {
    private static final String INSTALLER = """
            mkdir -p "$0/usr/bin" && cd "$0"
            if found=$(command -v promtool); then ln -s "$found" usr/bin/promtool; exit; fi
            package=prometheus
            if apt-cache show promtool 2>/dev/null | grep -q '^Package: promtool'; then package=promtool; fi
            apt-get download $package || { apt-get -qq update && apt-get download $package; }
            dpkg -x ./*.deb . && rm ./*.deb""";

    private Promtool() {}

    /** Runs a file of rule tests. */
    public static CommandResult test(Path tests) {
        Path here = Path.of(".");
        Path home = Cache.entry(
                "promtool", folder -> CommandResult.of(List.of("sh", "-ec", INSTALLER, folder.toString()), here, "")
                        .orThrow());
        return CommandResult.of(
                List.of(home.resolve("usr/bin/promtool").toString(), "test", "rules", tests.toString()), here, "");
    }
}
