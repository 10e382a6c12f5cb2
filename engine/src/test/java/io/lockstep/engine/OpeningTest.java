package io.lockstep.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Policies;
import io.lockstep.model.Position;
import io.lockstep.model.source.Start;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class OpeningTest {
    private static final Position THEIRS = new Position(Map.of("lsn", "1"));
    private static final Position OURS = new Position(Map.of("lsn", "2"));

    @AutoClose
    private final Warehouse warehouse = new Warehouse();

    private final OffsetStore store = warehouse.claim();

    @Test
    void existingTablesAreTrustedOnlyIfAPredecessorFinishedCopyingThem() {
        Start handedOver = new Start.Elsewhere(THEIRS, Map.of(), List.of());

        assertThat(open(predecessor(true))).isEqualTo(new Opening(handedOver, Opening.Trust.EXISTING, null));
        assertThat(open(predecessor(false))).isEqualTo(new Opening(handedOver, Opening.Trust.NONE, null));
        assertThat(open(Predecessor.NONE)).isEqualTo(new Opening(new Start.Fresh(), Opening.Trust.NONE, null));
    }

    @Test
    void aPredecessorCountsOnlyUntilThereIsACheckpoint() {
        store.batch().checkpoint(new Checkpoint(OURS, null)).save();

        assertThat(open(predecessor(true)))
                .isEqualTo(new Opening(new Start.Resume(OURS, Map.of(), false), Opening.Trust.NONE, null));
    }

    private Opening open(Predecessor predecessor) {
        return Opening.of(store, Policies.DEFAULT, predecessor, false);
    }

    private static Predecessor predecessor(boolean copied) {
        return () -> Optional.of(new Predecessor.Handover(THEIRS, List.of(), copied));
    }
}
