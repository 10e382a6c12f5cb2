package io.lockstep.writer.insert;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.writer.insert.Timeline.RowVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class TimelineTest {
    /** One key's rows in ClickHouse: closed versions by their end, and the current one. */
    private static final class Stored {
        private final TreeMap<Long, RowVersion> closed = new TreeMap<>();
        private @Nullable RowVersion current;
        private long number;

        void write(List<RowVersion> changes, boolean crashHalfWay) {
            Timeline timeline = new Timeline(current, closed.isEmpty() ? 0 : closed.lastKey());
            changes.forEach(change -> timeline.apply(
                    new RowVersion(change.values(), change.from(), change.operation(), ++number, change.deleted())));
            timeline.closed().forEach(past -> closed.put(past.to(), past.version()));
            if (!crashHalfWay) {
                current = timeline.current().orElse(current);
            }
        }

        List<String> visible() {
            List<String> rows = new ArrayList<>();
            closed.forEach((to, version) -> rows.add(version.values()[0] + " " + version.from() + "-" + to));
            if (current != null && !current.deleted()) {
                rows.add(current.values()[0] + " " + current.from() + "-");
            }
            return rows;
        }
    }

    /** The value 0 deletes. */
    private static RowVersion change(int value, long second) {
        return new RowVersion(new byte[] {(byte) value}, second, value == 0 ? "D" : "C", 0, value == 0);
    }

    @Test
    void versionsFollowEachOtherAndASecondKeepsItsLast() {
        Stored stored = new Stored();
        stored.write(
                List.of(change(1, 10), change(2, 20), change(3, 20), change(3, 25), change(0, 30), change(4, 40)),
                false);
        assertThat(stored.visible()).containsExactly("1 10-20", "3 20-30", "4 40-");
    }

    @Test
    void aClockThatStepsBackLosesNoChange() {
        Stored stored = new Stored();
        stored.write(List.of(change(1, 10), change(2, 20), change(3, 15)), false);
        assertThat(stored.visible()).containsExactly("1 10-20", "3 20-");
    }

    @Test
    void aCopyThatWasOvertakenDoesNotCount() {
        Timeline timeline = new Timeline(new RowVersion(new byte[] {1}, 10, "C", 9, false), 0);
        timeline.apply(new RowVersion(new byte[] {2}, 50, "r", 8, false));
        assertThat(timeline.current()).isEmpty();
        assertThat(timeline.closed()).isEmpty();
    }

    @Test
    void aCopyThatIsTriedAgainLaterClosesAVersionOnce() {
        Stored stored = new Stored();
        stored.write(List.of(change(1, 10)), false);
        stored.write(List.of(change(2, 20)), true);
        stored.write(List.of(change(2, 30)), false);
        assertThat(stored.visible()).containsExactly("1 10-20", "2 20-");
    }

    @Test
    void crashesAndReplaysLeaveWhatOnePassDoes() {
        for (int seed = 0; seed < 20_000; seed++) {
            Random random = new Random(seed);
            List<RowVersion> log = new ArrayList<>();
            for (long second = 10; log.size() < 10; second += random.nextInt(2)) {
                log.add(change(random.nextInt(4), second));
            }
            Stored once = new Stored();
            once.write(log, false);

            Stored crashing = new Stored();
            int saved = 0;
            for (int next = 0; next < log.size(); ) {
                int until = next + 1 + random.nextInt(log.size() - next);
                int fate = random.nextInt(4);
                crashing.write(log.subList(next, until), fate == 0);
                saved = fate == 1 ? Math.max(saved, until) : saved;
                next = fate == 0 || fate == 2 ? saved : until;
            }
            assertThat(crashing.visible()).as("seed %d", seed).isEqualTo(once.visible());
        }
    }
}
