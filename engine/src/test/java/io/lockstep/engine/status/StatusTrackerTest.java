package io.lockstep.engine.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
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
        assertThat(tracker.status().events()).hasSize(2);
    }
}
