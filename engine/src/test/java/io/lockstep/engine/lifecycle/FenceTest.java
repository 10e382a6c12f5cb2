package io.lockstep.engine.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.Lease;
import io.lockstep.testkit.Await;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Each test begins as a process does that wakes from a long freeze: its last confirmation is stale. */
@Timeout(60)
class FenceTest {
    private final CompletableFuture<Void> answer = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @AutoClose
    private final Fence fence = new Fence(
            new Lease() {
                @Override
                public String server() {
                    return "source";
                }

                @Override
                public void confirm() {
                    Threads.await(answer);
                }

                @Override
                public void close() {
                    released.complete(null);
                }
            },
            System.nanoTime() - Duration.ofMillis(1001).toNanos());

    @Test
    void aRequestWaitsForAFreshConfirmation() throws InterruptedException {
        Thread request = new Thread(fence::pass);
        request.start();
        Await.until("the request waits", () -> request.getState() == Thread.State.WAITING);

        answer.complete(null);

        request.join();
        fence.check();
    }

    @Test
    void nothingPassesOnceTheLockIsLost() {
        answer.completeExceptionally(new Problem.Outage("the lock is gone", null));

        assertThatThrownBy(fence::pass).isInstanceOf(CancellationException.class);
        assertThatThrownBy(fence::check).hasMessage("the lock is gone");
    }

    @Test
    void nothingPassesOnceTheLockIsGivenUp() {
        answer.complete(null);
        fence.pass();

        fence.close();

        assertThat(released).isDone();
        assertThatThrownBy(fence::pass).isInstanceOf(CancellationException.class);
    }
}
