package io.lockstep.daemon.verify;

import io.lockstep.daemon.cli.ApiClient;
import io.lockstep.daemon.cli.RemoteCommand;
import io.lockstep.daemon.cli.Terminal;
import io.lockstep.daemon.service.VerifyBackend;
import io.lockstep.model.Problem;
import java.io.Console;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** A command on replicated tables. It calls the daemon, or runs the pipeline itself if no daemon answers. */
abstract class TableCommand extends RemoteCommand {
    @Option(
            names = {"-t", "--table"},
            paramLabel = "TABLE",
            description = "A table, by its name on either side. May be repeated.")
    private List<String> tables = new ArrayList<>();

    List<String> tables() {
        return tables;
    }

    /** Shows the progress of a verification meanwhile, if there is a terminal. */
    <T> T withBackend(ApiClient client, Function<VerifyBackend, T> work) {
        Console terminal = Terminal.find().orElse(null);
        try (VerifyBackend backend = backend(client)) {
            return terminal == null
                    ? work.apply(backend)
                    : new ProgressBar(backend.verifier(), terminal.writer()).during(() -> work.apply(backend));
        }
    }

    private VerifyBackend backend(ApiClient client) {
        RemoteBackend remote = new RemoteBackend(client);
        try {
            remote.progress();
            return remote;
        } catch (Problem.Outage unanswered) {
            if (!(unanswered.getCause() instanceof ConnectException)) {
                throw unanswered;
            }
            return LocalPipeline.start(configuration().orElseThrow(() -> unanswered));
        }
    }
}
