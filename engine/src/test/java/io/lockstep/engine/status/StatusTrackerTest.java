package io.lockstep.engine.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class StatusTrackerTest {
    @Test
    void anOutageIsReportedOnceThoughItsWordingVaries() {
        StatusTracker board = new StatusTracker();

        board.retrying("Too many parts in app.a (query 1)");
        board.retrying("Too many parts in app.b (query 2)");
        assertThat(board.status().events()).hasSize(1);
        assertThat(board.status().error()).endsWith("(query 2)");

        board.running(List.of(), () -> false);
        board.retrying("Too many parts in app.a (query 3)");
        assertThat(board.status().events()).hasSize(2);
    }
}
