package io.lockstep.daemon;

import io.lockstep.daemon.cli.ConfigOption;
import io.lockstep.model.Problem;
import java.util.concurrent.CompletionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "run", description = "Replicates until it is stopped. SIGTERM drains and checkpoints.")
final class RunCommand implements Runnable {
    @Mixin
    private final ConfigOption config = new ConfigOption();

    @Override
    public void run() {
        try (Daemon daemon = Daemon.start(config.origin())) {
            Runtime.getRuntime().addShutdownHook(new Thread(daemon::close, "lockstep-shutdown"));
            daemon.ended().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof Problem problem ? problem : e;
        }
    }
}
