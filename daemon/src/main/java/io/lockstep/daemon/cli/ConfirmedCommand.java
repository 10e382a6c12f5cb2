package io.lockstep.daemon.cli;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Settings;
import io.lockstep.daemon.service.SourceFactory;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Source;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command on a stopped pipeline that cannot be undone, and so asks first. */
abstract class ConfirmedCommand implements Callable<Integer> {
    @Mixin
    private final ConfigOption config = new ConfigOption();

    @Option(
            names = {"-y", "--yes"},
            description = "Does not ask first.")
    private boolean confirmed;

    @Spec
    private @Nullable CommandSpec spec;

    abstract String question(Settings settings);

    abstract void run(Settings settings, Source source, PrintWriter out);

    @Override
    public final Integer call() throws IOException {
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        Settings settings = config.origin().load().settings();
        if (!confirmed && !Prompt.agrees(question(settings), out)) {
            throw new Problem.Refusal("Nothing was changed. Answer yes, or pass --yes.");
        }
        run(settings, SourceFactory.of(settings), out);
        return 0;
    }
}
