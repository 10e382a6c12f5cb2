package io.lockstep.connect.pipeline;

import io.lockstep.model.concurrent.Threads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a pipeline for as long as Connect polls its task. Connect does not tell a source task of a pause; it only stops
 * polling. A pause is thus a clean stop, and leaves nothing in the saved state that a move could strand.
 */
final class PipelineSupervisor {
    private static final Logger LOG = LoggerFactory.getLogger(PipelineSupervisor.class);
    private static final Duration TICK = Duration.ofMillis(200);

    /** Counted and not timed, so that a JVM which stood still is not taken for a pause. */
    private static final int TICKS_TO_PAUSE = 10;

    private final HostedPipeline pipeline;
    private final AtomicBoolean polled = new AtomicBoolean();
    private final CompletableFuture<Void> stopping = new CompletableFuture<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    private PipelineSupervisor(HostedPipeline pipeline) {
        this.pipeline = pipeline;
    }

    /** Returns at once. */
    static PipelineSupervisor start(HostedPipeline pipeline) {
        PipelineSupervisor supervisor = new PipelineSupervisor(pipeline);
        Thread thread = new Thread(
                new PipelineThreads(pipeline.name(), supervisor.failure), supervisor::run, "lockstep-supervisor");
        thread.setDaemon(true);
        thread.start();
        return supervisor;
    }

    /** Waits a moment, and throws if the pipeline has failed. */
    void poll() {
        polled.set(true);
        if (Threads.finishes(failure, TICK)) {
            Throwable cause = failure.join();
            throw new ConnectException(
                    "The pipeline '" + pipeline.name() + "' has failed. " + cause.getMessage(), cause);
        }
    }

    /** Should Connect not wait for this, the task's successor stands by until the lock is free. */
    void stop() {
        stopping.complete(null);
        Threads.await(ended);
    }

    private void run() {
        try {
            while (tick()) {
                if (polled.get()) {
                    runWhilePolled();
                }
            }
        } catch (RuntimeException | Error e) {
            failure.complete(e);
        } finally {
            ended.complete(null);
        }
    }

    private void runWhilePolled() {
        try (RunningPipeline running = DaemonClassLoader.start(pipeline)) {
            for (int unpolled = 0; tick(); unpolled = polled.getAndSet(false) ? 0 : unpolled + 1) {
                Optional<String> halt = running.halt();
                if (halt.isPresent() && !pipeline.waitsOnHalt()) {
                    throw new ConnectException("It has halted: " + halt.get() + " To resume, restart the task."
                            + " For any other command, set on.halt to wait, which keeps the control port open.");
                }
                if (unpolled == TICKS_TO_PAUSE) {
                    LOG.info("[{}] Stopping until the connector is resumed", pipeline.name());
                    return;
                }
            }
        }
    }

    /** Waits a moment, and tells whether to go on. */
    private boolean tick() {
        return !Threads.finishes(stopping, TICK) && !failure.isDone();
    }
}
