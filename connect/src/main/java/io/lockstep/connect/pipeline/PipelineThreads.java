package io.lockstep.connect.pipeline;

import java.util.concurrent.CompletableFuture;

/** All threads of one hosted pipeline: a thread is in the group of the one that made it. */
final class PipelineThreads extends ThreadGroup {
    private final CompletableFuture<Throwable> failure;

    PipelineThreads(String pipeline, CompletableFuture<Throwable> failure) {
        super(pipeline);
        this.failure = failure;
    }

    /** The daemon's JVM exits when it runs out of heap, so no part of a pipeline goes on without another. */
    @Override
    public void uncaughtException(Thread thread, Throwable thrown) {
        if (thrown instanceof Error) {
            failure.complete(thrown);
        }
        super.uncaughtException(thread, thrown);
    }
}
