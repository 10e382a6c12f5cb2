package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Promtool;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class AlertRulesTest {
    @Test
    void prometheusFiresThemWhenItShould() {
        CommandResult result = Promtool.test(Path.of("src/test/resources/alerts-test.yml"));
        assertThat(result.status()).as("%s", result).isZero();
    }
}
