package io.lockstep.telemetry.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.telemetry.sample.StatementSnapshot.Totals;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a test cannot make a real server do in its time. */
class StatementSnapshotTest {
    private static final long[] NONE = {0, 0};

    @Test
    void aTimerThatWrapsGoesOn() {
        assertThat(added(dated(10, StatementSnapshot.TIMER_WRAP_MICROS - 5), dated(11, 7)))
                .startsWith(1, 12);
    }

    @Test
    void anUpdateThatMySqlLostIsNoReset() {
        assertThat(added(dated(1000, 5000), dated(999, 4990))).startsWith(NONE);
    }

    @Test
    void undatedTotalsWithAShorterLongestRunHaveBegunAnew() {
        Totals before = new Totals(1, false, 2, 90, new long[] {5, 100});
        assertThat(added(before, new Totals(1, false, 2, 30, new long[] {8, 200})))
                .startsWith(8, 200);
        assertThat(added(before, new Totals(1, false, 2, 90, new long[] {8, 200})))
                .startsWith(3, 100);
    }

    @Test
    void afterAFailoverOnlyTotalsThatBeganInTheIntervalCount() {
        StatementSnapshot before = new StatementSnapshot(100, 1, 0, Map.of("old", dated(5, 5)));
        Totals recent = new Totals(150, true, 0, 0, new long[] {2, 2});
        Totals old = new Totals(60, true, 0, 0, new long[] {900, 900});
        assertThat(new StatementSnapshot(200, 50, 0, Map.of("old", old, "other", old, "recent", recent)).minus(before))
                .containsOnlyKeys("recent");
    }

    private static Totals dated(long calls, long micros) {
        return new Totals(1, true, 0, 0, new long[] {calls, micros});
    }

    private static long[] added(Totals before, Totals now) {
        return new StatementSnapshot(200, 1, 0, Map.of("s", now))
                .minus(new StatementSnapshot(100, 1, 0, Map.of("s", before)))
                .getOrDefault("s", NONE);
    }
}
