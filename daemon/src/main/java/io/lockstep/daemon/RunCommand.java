package io.lockstep.daemon;

import io.lockstep.daemon.cli.ConfigOption;
import io.lockstep.model.Problem;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "run", description = "Replicates until it is stopped. SIGTERM drains and checkpoints.")
final class RunCommand implements Callable<Integer> {
    /** As the JVM ends when it runs out of heap. Unlike after a refusal, a supervisor should start it again. */
    private static final int CRASHED = 3;

    @Mixin
    private final ConfigOption config = new ConfigOption();

    @Override
    public Integer call() {
        try (Daemon daemon = Daemon.start(config.origin())) {
            Runtime.getRuntime().addShutdownHook(new Thread(daemon::close, "lockstep-shutdown"));
            daemon.ended().join();
            return 0;
        } catch (CompletionException e) {
            // Through the log, which may be JSON. Not a field: the other commands would pay for its start.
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
