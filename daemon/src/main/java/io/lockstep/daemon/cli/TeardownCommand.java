package io.lockstep.daemon.cli;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Settings;
import io.lockstep.daemon.service.Sources;
import io.lockstep.engine.SourceCheck;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "teardown",
        description = "Drops the replication slot and publications of a stopped pipeline. The replica stays.")
public final class TeardownCommand implements Callable<Integer> {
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
        if (!confirmed && !ask(settings, out)) {
            throw new Problem.Refusal("Nothing was dropped. Answer yes, or pass --yes.");
        }
        Source source = Sources.of(settings);
        Lease lease = source.tryLock()
                .orElseThrow(() -> new Problem.Refusal(
                        "The pipeline '" + settings.name() + "' is running. Stop it and its standbys first."));
        try (lease) {
            List<String> dropped = source.teardown(SourceCheck.notes(settings, source));
            dropped.forEach(object -> out.println("Dropped " + object));
            if (dropped.isEmpty()) {
                out.println("Lockstep has nothing on " + settings.source() + " to drop.");
            }
        }
        return 0;
    }

    private static boolean ask(Settings settings, PrintWriter out) throws IOException {
        return Prompt.agrees(
                "Drop what the pipeline '" + settings.name() + "' created on " + settings.source()
                        + "? Without its slot, a later run copies every table again.",
                out);
    }
}
