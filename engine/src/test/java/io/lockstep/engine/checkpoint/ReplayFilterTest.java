package io.lockstep.engine.checkpoint;

import static io.lockstep.engine.ReplicaFixture.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Tuning;
import io.lockstep.engine.ReplicaFixture;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.model.Position;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.StreamStart;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.ReplayStart;
import io.lockstep.writer.client.LateInserts;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReplayFilterTest {
    @AutoClose
    private final ReplicaFixture fixture = new ReplicaFixture();

    @AutoClose
    private final ChunkWriter writer = new ChunkWriter(fixture.clickHouse, Tuning.forCores(1), outage -> {});

    private final CapturedTables tables = new CapturedTables(fixture.settings, List.of(), List.of());

    @Test
    void aViewThatIsCreatedDuringAReplayIsKeptFromLateInserts() {
        TargetTable first = create("a");
        TargetTable second = create("b");
        ReplayFilter replay = afterCrash();

        replay.isAhead(first);
        SERVER.sql("CREATE MATERIALIZED VIEW app.ids ENGINE = Null AS SELECT id FROM app.b");
        Threads.sleep(Duration.ofMillis(1100));
        replay.isAhead(second);

        assertThat(SERVER.sql("SHOW CREATE app.a")).doesNotContain(LateInserts.CONSTRAINT);
        assertThat(SERVER.sql("SHOW CREATE app.b")).contains(LateInserts.CONSTRAINT);
    }

    private ReplayFilter afterCrash() {
        OffsetStore store = fixture.claim();
        store.batch().replayStart(new ReplayStart(0, 0)).changeCeiling(10).save();
        fixture.clickHouse.expectLateInserts();
        return new ReplayFilter(
                fixture.settings,
                store,
                fixture.clickHouse,
                tables,
                new VersionSequencer(0, () -> 0, ceiling -> {}),
                new StreamStart.Resume(new Position(Map.of()), Map.of(), false));
    }

    private TargetTable create(String name) {
        TableId id = new TableId("app", name);
        TargetTable target = fixture.create(id);
        tables.create(target.schema(), id).bind(target, writer.buffer(target, rows -> {}));
        return target;
    }
}
