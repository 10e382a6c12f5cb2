package io.lockstep.config.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a | a:3307",
                "a, b:1 ,a, | a:3307, b:1",
                "::1,[::2],[fe80::3]:9 | [::1]:3307, [::2]:3307, [fe80::3]:9"
            })
    void eachHostMayHaveItsOwnPort(String given, String meant) {
        assertThat(SampleConfigs.mysql("database.hostname=" + given, "database.port=3307")
                        .settings()
                        .source())
                .hasToString(meant);
    }

    @ParameterizedTest
    @ValueSource(strings = {",", "a b", "a;b", "a:0", "a:65536", "a:", "a:b", "user@a", "[::1"})
    void anythingElseIsRefused(String given) {
        assertThatThrownBy(() -> SampleConfigs.mysql("database.hostname=" + given))
                .hasMessageContaining("database.hostname must be");
    }
}
