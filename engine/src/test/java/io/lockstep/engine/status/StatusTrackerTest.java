package io.lockstep.engine.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StatusTrackerTest {
    @Test
    void anOutageIsReportedOnceThoughItsWordingVaries() {
        StatusTracker tracker = new StatusTracker();

        tracker.retrying("Too many parts in app.a (query 1)");
        tracker.retrying("Too many parts in app.b (query 2)");
        assertThat(tracker.status().events()).hasSize(1);
        assertThat(tracker.status().error()).endsWith("(query 2)");

        tracker.running(List.of(), () -> false);
        tracker.retrying("Too many parts in app.a (query 3)");
        assertThat(tracker.status().events())
                .extracting(Status.Event::kind)
                .containsExactly(Status.Event.Kind.ERROR, Status.Event.Kind.RECOVERY, Status.Event.Kind.ERROR);
    }

    @Test
    void anErrorHasTheTimeOfItsBeginningAndEndsWithItsCause() {
        StatusTracker tracker = new StatusTracker();
        tracker.retrying("No answer");
        Instant since = tracker.status().errorSince();
        tracker.retrying("Still no answer");
        assertThat(tracker.status().errorSince()).isNotNull().isEqualTo(since);

        tracker.running(List.of(), () -> false);
        assertThat(tracker.status().error()).isNull();
        assertThat(tracker.status().errorSince()).isNull();

        tracker.retrying("The lock was lost");
        tracker.enter(Status.State.STANDBY);
        assertThat(tracker.status().error()).isNull();
    }

    @Test
    void manyCopiesDoNotPushOutTheirCause() {
        StatusTracker tracker = new StatusTracker();
        tracker.failover("Another source");
        IntStream.rangeClosed(1, 60).forEach(table -> tracker.copied("Copied t" + table));

        assertThat(tracker.status().events())
                .extracting(Status.Event::text)
                .hasSize(51)
                .startsWith("Another source", "Copied t11")
                .endsWith("Copied t60");
    }
}
