package io.lockstep.engine.table;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Those who wait for a debt to be paid. */
public final class BackfillWaiters {
    private final List<CompletableFuture<Void>> waiting = new ArrayList<>();

    public CompletableFuture<Void> join() {
        CompletableFuture<Void> paid = new CompletableFuture<>();
        waiting.add(paid);
        return paid;
    }

    void takeOver(BackfillWaiters others) {
        waiting.addAll(others.waiting);
    }

    public void succeed() {
        waiting.forEach(paid -> paid.complete(null));
    }

    public void fail(RuntimeException failure) {
        waiting.forEach(paid -> paid.completeExceptionally(failure));
    }
}
