package io.lockstep.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Change;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ChangeQueueTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final ChangeQueue queue = new ChangeQueue();

    @AfterEach
    void close() {
        queue.close();
    }

    @Test
    void aWakeEndsTheNextPollAndNoLaterOne() {
        queue.wake();
        assertThat(poll()).succeedsWithin(PATIENCE).isEqualTo(List.of());

        Change watermark = new Change.Watermark(1);
        CompletableFuture<List<Change>> later = poll();
        soon(() -> queue.put(watermark, 0));
        assertThat(later).succeedsWithin(PATIENCE).isEqualTo(List.of(watermark));
    }

    @Test
    void aWakeEndsAPollThatWaits() {
        CompletableFuture<List<Change>> waiting = poll();
        soon(queue::wake);

        assertThat(waiting).succeedsWithin(PATIENCE).isEqualTo(List.of());
    }

    private CompletableFuture<List<Change>> poll() {
        return CompletableFuture.supplyAsync(() -> queue.poll(Duration.ofHours(1)), task -> new Thread(task).start());
    }

    private static void soon(Runnable action) {
        CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS, Runnable::run)
                .execute(action);
    }
}
