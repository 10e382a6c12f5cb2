package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Scenario;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Plays {@code src/test/scenarios}: all of them, or those whose path has a match for {@code -Dlockstep.cases}. */
@ExtendWith(Rigs.Shared.class)
class ScenarioTest {
    static List<Scenario> scenarios() {
        Pattern wanted = Pattern.compile(System.getProperty("lockstep.cases", ""));
        List<Scenario> chosen = Scenario.under(Path.of("src/test/scenarios")).stream()
                .filter(scenario -> wanted.matcher(scenario.name()).find())
                .toList();
        assertThat(chosen).as("scenarios that match %s", wanted).isNotEmpty();
        return chosen;
    }

    @Execution(ExecutionMode.CONCURRENT)
    @ParameterizedTest(name = "{0}")
    @MethodSource("scenarios")
    void endsEqual(Scenario scenario, Rigs rigs) {
        scenario.play(rigs.fresh(scenario.kind()));
    }
}
