package io.lockstep.daemon.verify;

import io.lockstep.config.Config;
import io.lockstep.daemon.service.ConfigOrigin;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.daemon.service.VerifyBackend;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.verify.SinkVerifier;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import java.time.Duration;

/** Runs the pipeline inside a command, with no ports. Like a daemon, it takes the lock and applies the backlog. */
final class LocalPipeline {
    private static final Duration INTERVAL = Duration.ofMillis(20);

    private LocalPipeline() {}

    /** Returns once it is running, unless the tables are the sink's. The caller closes it. */
    static VerifyBackend start(ConfigOrigin origin) {
        Config config = origin.load();
        // A first start copies every table and makes the source keep its log, which no such command should cause.
        if (!PipelineService.hasCheckpoint(config.settings())) {
            if (SinkVerifier.hasTables(config.settings())) {
                return new SinkBackend(config.settings());
            }
            throw new Problem.Refusal("The pipeline '" + config.settings().name()
                    + "' has never run, so it has no replica yet. Start it with 'lockstep run'.");
        }
        PipelineService pipeline = new PipelineService(origin::load, config);
        try {
            awaitRunning(pipeline);
            return pipeline;
        } catch (RuntimeException failure) {
            pipeline.close();
            throw failure;
        }
    }

    private static void awaitRunning(PipelineService pipeline) {
        while (!Threads.finishes(pipeline.ended(), INTERVAL)) {
            Status status = pipeline.replicator().status();
            switch (status.state()) {
                case STARTING -> {}
                case COPYING, STREAMING -> {
                    return;
                }
                case PAUSED ->
                    throw new Problem.Refusal("The pipeline is paused. Start it with 'lockstep run', and resume it.");
                case STANDBY ->
                    throw new Problem.Refusal(
                            "Another process holds the pipeline's lock. Wait for it to end, or give its --url.");
                case RETRYING, HALTED -> throw new Problem.Refusal("The pipeline cannot run. " + status.error());
            }
        }
        Threads.await(pipeline.ended());
    }
}
