package io.lockstep.engine.task;

import io.lockstep.model.Problem;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;

/** A queue of requests from other threads. The pipeline's thread runs them on a {@code C} that only it may touch. */
public final class Inbox<C> {
    private final Queue<Request<C, ?>> requests = new ConcurrentLinkedQueue<>();
    private final Runnable onRequest;

    public Inbox(Runnable onRequest) {
        this.onRequest = onRequest;
    }

    /** A request that is cancelled before its turn is not served. */
    public <T> CompletableFuture<T> ask(Function<C, T> work) {
        Request<C, T> request = new Request<>(work, new CompletableFuture<>());
        requests.add(request);
        onRequest.run();
        return request.answer();
    }

    public boolean isEmpty() {
        return requests.stream().allMatch(request -> request.answer().isDone());
    }

    /** A refusal concerns its request alone. Any other failure is thrown on as well. */
    public void serve(C context) {
        for (Request<C, ?> request = requests.poll(); request != null; request = requests.poll()) {
            request.serve(context);
        }
    }

    public void refuse(String reason) {
        for (Request<C, ?> request = requests.poll(); request != null; request = requests.poll()) {
            request.answer().completeExceptionally(new Problem.Refusal(reason));
        }
    }

    private record Request<C, T>(Function<C, T> work, CompletableFuture<T> answer) {
        void serve(C context) {
            try {
                if (!answer.isDone()) {
                    answer.complete(work.apply(context));
                }
            } catch (Problem.Refusal refusal) {
                answer.completeExceptionally(refusal);
            } catch (RuntimeException failure) {
                answer.completeExceptionally(failure);
                throw failure;
            }
        }
    }
}
