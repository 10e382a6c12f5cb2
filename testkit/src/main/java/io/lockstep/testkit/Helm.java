package io.lockstep.testkit;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The {@code helm} on the path, or else conda-forge's. */
public final class Helm {
    private static final String INSTALLER = """
            if found=$(command -v helm); then mkdir -p "$0/bin"; ln -s "$found" "$0/bin/helm"
            else micromamba create -qy -p "$0" -c conda-forge kubernetes-helm; fi""";

    private Helm() {}

    /** Runs in the current folder, with these values on standard input. */
    public static CommandResult run(String values, String... arguments) {
        Path here = Path.of(".");
        Path home = Cache.entry(
                "helm", folder -> CommandResult.of(List.of("sh", "-ec", INSTALLER, folder.toString()), here, "")
                        .orThrow());
        return CommandResult.of(
                Stream.of(List.of(home.resolve("bin/helm").toString()), List.of(arguments), List.of("--values", "-"))
                        .flatMap(List::stream)
                        .toList(),
                here,
                values);
    }
}
