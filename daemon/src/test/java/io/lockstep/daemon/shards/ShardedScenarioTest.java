package io.lockstep.daemon.shards;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.Scenario;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plays a few of the scenarios on two shards. {@code -Dlockstep.sharded=true} has {@code ScenarioTest} play them all so. */
@ExtendWith(Rigs.Shared.class)
class ShardedScenarioTest {
    @ParameterizedTest(name = "{0}")
    @ValueSource(
            strings = {
                "mysql/rows/key-updates",
                "mysql/keys/add-drop-change-key",
                "postgres/keys/keys-stay-apart",
                "mysql/faults/kill-around-ddl"
            })
    void endsEqual(String name, Rigs rigs) {
        Scenario scenario = Scenario.under(Path.of("src/test/scenarios")).stream()
                .filter(one -> one.name().equals(name))
                .findFirst()
                .orElseThrow();
        Rig rig = rigs.fresh(scenario.kind());
        rig.shard();
        scenario.play(rig);
    }
}
