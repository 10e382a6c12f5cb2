package io.lockstep.daemon.cli;

import static java.util.Objects.requireNonNull;

import io.lockstep.daemon.service.ConfigOrigin;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What all commands share: the {@code --config} option and the output. {@code call} returns the exit status. */
public abstract class BaseCommand implements Callable<Integer> {
    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "The YAML file. Without one, environment variables are read.")
    private @Nullable Path file;

    @Spec
    private @Nullable CommandSpec spec;

    protected ConfigOrigin origin() {
        return new ConfigOrigin(file, System.getenv());
    }

    PrintWriter out() {
        return requireNonNull(spec).commandLine().getOut();
    }
}
