package io.lockstep.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.store.Debt;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DebtsTest {
    private static final Debt.Scope WHOLE = new Debt.Whole();
    private static final Debt.Progress BEGUN = new Debt.Progress(1, 2, null, 0);

    private final Debts debts = new Debts(List.of());

    @Test
    void aCopyThatHasBegunDoesNotPayALaterDebt() {
        debts.add("first", WHOLE);
        debts.progress(BEGUN);

        debts.add("second", WHOLE);
        debts.add("third", matching(0, 1));

        assertThat(debts.list()).containsExactly(new Debt("first", WHOLE, BEGUN), new Debt("second", WHOLE, null));
    }

    @Test
    void waitingDebtsJoinAndBecomeAWholeCopyWhenTheyAreTooMany() {
        debts.add("cascade", matching(0, 15_000));
        debts.add("cascade", matching(10_000, 20_000));
        assertThat(debts.list()).extracting(Debt::scope).containsExactly(matching(0, 20_000));

        debts.add("cascade", matching(20_000, 20_001));

        assertThat(debts.list()).extracting(Debt::scope).containsExactly(WHOLE);
    }

    @Test
    void aRestartDiscardsProgressButNobodyWhoWaits() {
        CompletableFuture<Void> paid =
                debts.add("resync", new Debt.Where("id > 5")).join();
        debts.progress(BEGUN);

        debts.restart("truncate");

        assertThat(debts.list()).containsExactly(new Debt("truncate", WHOLE, null));
        assertThat(paid).isNotDone();
        debts.removeFirst().succeed();
        assertThat(paid).isCompleted();
    }

    @Test
    void progressNeverPassesARangeThatIsUnfinished() {
        Cursor cursor = new Cursor(BEGUN);

        cursor.done(1, List.of("20"), 10);
        cursor.done(3, null, 5);
        assertThat(cursor.progress()).isEqualTo(BEGUN);

        cursor.done(0, List.of("10"), 10);
        assertThat(cursor.progress()).isEqualTo(new Debt.Progress(1, 2, List.of("20"), 20));

        cursor.done(2, List.of("30"), 10);
        assertThat(cursor.progress()).isEqualTo(new Debt.Progress(1, 2, List.of("30"), 30));
    }

    private static Debt.Scope matching(int from, int until) {
        return new Debt.Matching(
                List.of("parent"),
                IntStream.range(from, until)
                        .mapToObj(i -> List.of(Integer.toString(i)))
                        .toList());
    }
}
