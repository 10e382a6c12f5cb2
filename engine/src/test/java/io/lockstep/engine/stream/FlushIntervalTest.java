package io.lockstep.engine.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlushIntervalTest {
    @ParameterizedTest
    @CsvSource({"0, 100", "20, 100", "100, 300", "5000, 500"})
    void chunksGoOutMoreRarelyAsTheirInsertsTakeLonger(long sendingMillis, long intervalMillis) {
        assertThat(FlushInterval.flowing(Duration.ofMillis(sendingMillis))).hasMillis(intervalMillis);
    }
}
