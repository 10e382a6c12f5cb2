package io.lockstep.daemon;

import io.lockstep.daemon.cli.BaseCommand;
import io.lockstep.model.Problem;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;

@Command(
        name = "run",
        description = "Replicates until it is stopped. SIGTERM drains and checkpoints.",
        footer = "  lockstep run -c lockstep.yml")
final class RunCommand extends BaseCommand {
    /** As the JVM ends when it runs out of heap. Unlike after a refusal, a supervisor should start it again. */
    private static final int CRASHED = 3;

    @Override
    public Integer call() {
        try (Daemon daemon = Daemon.start(origin())) {
            Runtime.getRuntime().addShutdownHook(new Thread(daemon::close, "lockstep-shutdown"));
            daemon.ended().join();
            return 0;
        } catch (CompletionException e) {
            // Through the log, which may be JSON. Not a field: the other commands would wait for the logger to start.
            Logger log = LoggerFactory.getLogger(RunCommand.class);
            if (e.getCause() instanceof Problem refusal) {
                log.error("{}", refusal.getMessage());
                return 2;
            }
            log.error("Lockstep failed. Nothing is lost; please report it with the log.", e.getCause());
            return CRASHED;
        }
    }
}
