package io.lockstep.daemon.cli;

import io.lockstep.config.Settings;
import io.lockstep.daemon.service.SourceFactory;
import io.lockstep.model.source.Source;
import java.io.PrintWriter;
import picocli.CommandLine.Option;

/** A command on a stopped pipeline that cannot be undone, and so asks first. */
abstract class ConfirmedCommand extends BaseCommand {

    @Option(
            names = {"-y", "--yes"},
            description = "Does not ask first.")
    private boolean confirmed;

    abstract String question(Settings settings);

    abstract void run(Settings settings, Source source, PrintWriter out);

    final boolean confirmed() {
        return confirmed;
    }

    @Override
    public final Integer call() {
        PrintWriter out = out();
        Settings settings = origin().load().settings();
        if (!confirmed) {
            Terminal.confirm(question(settings), "Answer yes, or pass --yes.", out);
        }
        run(settings, SourceFactory.of(settings), out);
        return 0;
    }
}
