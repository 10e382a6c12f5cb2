package io.lockstep.daemon.cli;

import io.lockstep.daemon.service.ConfigOrigin;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that all commands share. */
public final class ConfigOption {
    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "The YAML file. Without one, environment variables are read.")
    private @Nullable Path file;

    public ConfigOrigin origin() {
        return new ConfigOrigin(file, System.getenv());
    }
}
