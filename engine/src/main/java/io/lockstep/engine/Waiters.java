package io.lockstep.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Those who wait for a debt to be paid. */
final class Waiters {
    private final List<CompletableFuture<Void>> waiting = new ArrayList<>();

    CompletableFuture<Void> join() {
        CompletableFuture<Void> paid = new CompletableFuture<>();
        waiting.add(paid);
        return paid;
    }

    void takeOver(Waiters others) {
        waiting.addAll(others.waiting);
    }

    void succeed() {
        waiting.forEach(paid -> paid.complete(null));
    }

    void fail(RuntimeException failure) {
        waiting.forEach(paid -> paid.completeExceptionally(failure));
    }
}
