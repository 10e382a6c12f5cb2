package io.lockstep.daemon.verify;

import io.lockstep.config.Config;
import io.lockstep.config.Settings;
import io.lockstep.daemon.service.ConfigOrigin;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.engine.status.Status;
import io.lockstep.engine.verify.Report;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The pipeline itself, with no ports, for as long as one command takes. It holds the lock, and applies the backlog. */
final class LocalBackend implements VerifyBackend {
    private static final Duration INTERVAL = Duration.ofMillis(20);

    private final PipelineService pipeline;

    LocalBackend(ConfigOrigin origin) {
        Config config = origin.load();
        requireState(config.settings());
        this.pipeline = new PipelineService(origin, config);
        try {
            awaitRunning();
        } catch (RuntimeException failure) {
            pipeline.close();
            throw failure;
        }
    }

    @Override
    public Report verify(VerifyRequest request) {
        return pipeline.auditor().verify(request);
    }

    @Override
    public RepairResult repair(RepairRequest request) {
        return pipeline.auditor().repair(request);
    }

    @Override
    public Progress progress() {
        return pipeline.auditor().progress();
    }

    @Override
    public void resync(List<String> tables, @Nullable String where) {
        Threads.await(pipeline.control().resync(tables, where));
    }

    @Override
    public void close() {
        pipeline.close();
    }

    /** A first start copies every table and makes the source keep its log, which none of these commands should cause. */
    private static void requireState(Settings settings) {
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            if (new OffsetStore(clickHouse, settings).checkpoint().isEmpty()) {
                throw new Problem.Refusal("The pipeline '" + settings.name()
                        + "' has never run, so it has no replica yet. Start it with 'lockstep run'.");
            }
        }
    }

    private void awaitRunning() {
        while (!Threads.finishes(pipeline.ended(), INTERVAL)) {
            Status status = pipeline.control().status();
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
