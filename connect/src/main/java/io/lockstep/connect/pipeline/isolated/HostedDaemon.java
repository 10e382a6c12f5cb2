package io.lockstep.connect.pipeline.isolated;

import io.lockstep.config.Config;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.connect.pipeline.HostedPipeline;
import io.lockstep.connect.pipeline.RunningPipeline;
import io.lockstep.daemon.Daemon;
import io.lockstep.engine.status.Status;
import io.lockstep.model.concurrent.Threads;
import java.util.Optional;

/** The daemon, with its control port, inside a worker. It is built by name. */
public final class HostedDaemon implements RunningPipeline {
    private final Daemon daemon;

    public HostedDaemon(HostedPipeline pipeline) {
        Config config = ConfigLoader.fromConnector(pipeline.keys(), pipeline.variables());
        // Connect restarts a task whose keys change, so a reload finds nothing new.
        daemon = Daemon.start(config, () -> config);
    }

    @Override
    public Optional<String> halt() {
        if (daemon.ended().isDone()) {
            Threads.await(daemon.ended());
        }
        if (daemon.replicator().state() != Status.State.HALTED) {
            return Optional.empty();
        }
        return Optional.of(String.valueOf(daemon.replicator().status().error()));
    }

    @Override
    public void close() {
        daemon.close();
    }
}
