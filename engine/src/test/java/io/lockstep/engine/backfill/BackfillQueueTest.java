package io.lockstep.engine.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.engine.table.BackfillQueue;
import io.lockstep.store.BackfillRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BackfillQueueTest {
    private static final BackfillRequest.Scope WHOLE = new BackfillRequest.Whole();
    private static final BackfillRequest.Progress BEGUN = new BackfillRequest.Progress(1, 2, null, 0);

    private final BackfillQueue debts = new BackfillQueue(List.of());

    @Test
    void aCopyThatHasBegunDoesNotPayALaterDebt() {
        debts.add("first", WHOLE);
        debts.progress(BEGUN);

        debts.add("second", WHOLE);
        debts.add("third", matching(0, 1));

        assertThat(debts.list())
                .containsExactly(
                        new BackfillRequest("first", WHOLE, BEGUN), new BackfillRequest("second", WHOLE, null));
    }

    @Test
    void waitingDebtsJoinAndBecomeAWholeCopyWhenTheyAreTooMany() {
        debts.add("cascade", matching(0, 15_000));
        debts.add("cascade", matching(10_000, 20_000));
        assertThat(debts.list()).extracting(BackfillRequest::scope).containsExactly(matching(0, 20_000));

        debts.add("cascade", matching(20_000, 20_001));

        assertThat(debts.list()).extracting(BackfillRequest::scope).containsExactly(WHOLE);
    }

    @Test
    void aRestartDiscardsProgressButNobodyWhoWaits() {
        CompletableFuture<Void> paid =
                debts.add("resync", new BackfillRequest.Where("id > 5")).join();
        debts.progress(BEGUN);

        debts.restart("truncate");

        assertThat(debts.list()).containsExactly(new BackfillRequest("truncate", WHOLE, null));
        assertThat(paid).isNotDone();
        debts.removeFirst().succeed();
        assertThat(paid).isCompleted();
    }

    @Test
    void progressNeverPassesARangeThatIsUnfinished() {
        BackfillCursor cursor = new BackfillCursor(BEGUN);

        cursor.done(1, List.of("20"), 10);
        cursor.done(3, null, 5);
        assertThat(cursor.progress()).isEqualTo(BEGUN);

        cursor.done(0, List.of("10"), 10);
        assertThat(cursor.progress()).isEqualTo(new BackfillRequest.Progress(1, 2, List.of("20"), 20));

        cursor.done(2, List.of("30"), 10);
        assertThat(cursor.progress()).isEqualTo(new BackfillRequest.Progress(1, 2, List.of("30"), 30));
    }

    private static BackfillRequest.Scope matching(int from, int until) {
        return new BackfillRequest.Matching(
                List.of("parent"),
                IntStream.range(from, until)
                        .mapToObj(i -> List.of(Integer.toString(i)))
                        .toList());
    }
}
