package io.lockstep.engine.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.store.BackfillRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BackfillQueueTest {
    private static final BackfillRequest.Scope WHOLE = new BackfillRequest.Whole();
    private static final BackfillRequest.Progress BEGUN = new BackfillRequest.Progress(1, 2, null, 0);

    private final BackfillQueue queue = new BackfillQueue(List.of());

    @Test
    void aBackfillThatHasBegunDoesNotCoverALaterRequest() {
        queue.add("first", WHOLE);
        queue.progress(BEGUN);

        queue.add("second", WHOLE);
        queue.add("third", matching(0, 1));

        assertThat(queue.list())
                .containsExactly(
                        new BackfillRequest("first", WHOLE, BEGUN), new BackfillRequest("second", WHOLE, null));
    }

    @Test
    void waitingRequestsMergeAndBecomeAWholeCopyWhenTheyAreTooMany() {
        queue.add("cascade", matching(0, 15_000));
        queue.add("cascade", matching(10_000, 20_000));
        assertThat(queue.list()).extracting(BackfillRequest::scope).containsExactly(matching(0, 20_000));

        queue.add("cascade", matching(20_000, 20_001));

        assertThat(queue.list()).extracting(BackfillRequest::scope).containsExactly(WHOLE);
    }

    @Test
    void aRestartDiscardsProgressButNobodyWhoWaits() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        queue.add("resync", new BackfillRequest.Where("id > 5")).add(done);
        queue.progress(BEGUN);

        queue.restart("truncate");

        assertThat(queue.list()).containsExactly(new BackfillRequest("truncate", WHOLE, null));
        assertThat(done).isNotDone();
        queue.removeFirst().forEach(waiter -> waiter.complete(null));
        assertThat(done).isCompleted();
    }

    private static BackfillRequest.Scope matching(int from, int until) {
        return new BackfillRequest.Matching(
                List.of("parent"),
                IntStream.range(from, until)
                        .mapToObj(i -> List.of(Integer.toString(i)))
                        .toList());
    }
}
