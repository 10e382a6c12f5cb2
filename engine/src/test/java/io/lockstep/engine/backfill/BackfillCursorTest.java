package io.lockstep.engine.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.store.BackfillRequest;
import java.util.List;
import org.junit.jupiter.api.Test;

class BackfillCursorTest {
    private static final BackfillRequest.Progress BEGUN = new BackfillRequest.Progress(1, 2, null, 0);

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
}
