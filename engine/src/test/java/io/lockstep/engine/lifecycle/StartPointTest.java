package io.lockstep.engine.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Policies;
import io.lockstep.engine.ReplicaFixture;
import io.lockstep.model.Position;
import io.lockstep.model.source.StreamStart;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StartPointTest {
    private static final Position THEIRS = new Position(Map.of("lsn", "1"));
    private static final Position OURS = new Position(Map.of("lsn", "2"));

    @AutoClose
    private final ReplicaFixture fixture = new ReplicaFixture();

    private final OffsetStore store = fixture.claim();

    @Test
    void existingTablesAreTrustedOnlyIfAPredecessorFinishedCopyingThem() {
        StreamStart handedOver = new StreamStart.Elsewhere(THEIRS, Map.of(), List.of());

        assertThat(open(predecessor(true))).isEqualTo(new StartPoint(handedOver, StartPoint.Trust.EXISTING, null));
        assertThat(open(predecessor(false))).isEqualTo(new StartPoint(handedOver, StartPoint.Trust.NONE, null));
        assertThat(open(Predecessor.NONE))
                .isEqualTo(new StartPoint(new StreamStart.Fresh(), StartPoint.Trust.NONE, null));
    }

    @Test
    void aPredecessorCountsOnlyUntilThereIsACheckpoint() {
        store.batch().checkpoint(new Checkpoint(OURS, null)).save();

        assertThat(open(predecessor(true)))
                .isEqualTo(new StartPoint(new StreamStart.Resume(OURS, Map.of(), false), StartPoint.Trust.NONE, null));
    }

    private StartPoint open(Predecessor predecessor) {
        return StartPoint.of(store, Policies.DEFAULT, predecessor, false);
    }

    private static Predecessor predecessor(boolean copied) {
        return () -> Optional.of(new Predecessor.Handover(THEIRS, List.of(), copied));
    }
}
