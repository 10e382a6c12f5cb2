package io.lockstep.daemon.cli;

import io.lockstep.config.Settings;
import io.lockstep.engine.lifecycle.SourceCheck;
import io.lockstep.model.source.Source;
import java.io.PrintWriter;
import picocli.CommandLine.Command;

@Command(
        name = "accept-source",
        description = "Gives a stopped pipeline to a source that is unrelated to its old one. The next run"
                + " copies every table.",
        footer = "  lockstep accept-source -c lockstep.yml")
public final class AcceptSourceCommand extends ConfirmedCommand {
    @Override
    String question(Settings settings) {
        return "Make the replica of '" + settings.name() + "' equal to " + settings.source()
                + "? Its rows are replaced, and tables that this source lacks go to the trash.";
    }

    @Override
    void run(Settings settings, Source source, PrintWriter out) {
        out.println("The pipeline '" + settings.name() + "' "
                + (SourceCheck.accept(settings, source)
                        ? "now replicates " + settings.source() + ". Its next run copies every table."
                        : "needs no command to replicate " + settings.source() + "."));
    }
}
