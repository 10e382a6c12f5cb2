package io.lockstep.daemon.cli;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Settings;
import io.lockstep.daemon.service.Sources;
import io.lockstep.engine.SourceCheck;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "accept-source",
        description =
                "Gives a stopped pipeline to a source that is unrelated to its old one. The next run copies every table.")
public final class AcceptSourceCommand implements Callable<Integer> {
    @Mixin
    private final ConfigOption config = new ConfigOption();

    @Option(
            names = {"-y", "--yes"},
            description = "Does not ask first.")
    private boolean confirmed;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        Settings settings = config.origin().load().settings();
        String question = "Make the replica of '" + settings.name() + "' equal to " + settings.source()
                + "? Its rows are replaced, and tables that this source lacks go to the trash.";
        Prompt.require(confirmed, question, out);
        boolean replaced = SourceCheck.accept(settings, Sources.of(settings));
        out.println("The pipeline '" + settings.name() + "' "
                + (replaced
                        ? "now replicates " + settings.source() + ". Its next run copies every table."
                        : "needs no command to replicate " + settings.source() + "."));
        return 0;
    }
}
