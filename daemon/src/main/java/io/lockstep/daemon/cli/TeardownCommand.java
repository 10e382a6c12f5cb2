package io.lockstep.daemon.cli;

import io.lockstep.config.Settings;
import io.lockstep.engine.lifecycle.SourceCheck;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "teardown",
        description = "Drops the replication slot and publications of a stopped pipeline. The replica stays.",
        footer = "  lockstep teardown -c lockstep.yml")
public final class TeardownCommand extends ConfirmedCommand {
    @Override
    String question(Settings settings) {
        return "Drop what the pipeline '" + settings.name() + "' created on " + settings.source()
                + "? Without its slot, a later run copies every table again.";
    }

    @Override
    void run(Settings settings, Source source, PrintWriter out) {
        Lease lease = source.tryLock()
                .orElseThrow(() -> new Problem.Refusal(
                        "The pipeline '" + settings.name() + "' is running. Stop it and its standbys first."));
        try (lease) {
            List<String> dropped = source.teardown(SourceCheck.savedState(settings, source));
            dropped.forEach(object -> out.println("Dropped " + object));
            if (dropped.isEmpty()) {
                out.println("Lockstep has nothing on " + settings.source() + " to drop.");
            }
        }
    }
}
