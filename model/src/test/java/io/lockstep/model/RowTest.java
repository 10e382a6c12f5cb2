package io.lockstep.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class RowTest {
    @Test
    void aLargeValueIsHeavyInEveryForm() {
        byte[] large = new byte[100_000];

        assertThat(List.of(large, List.of(large), new Verbatim("x".repeat(100_000), null), new Verbatim("", large)))
                .allSatisfy(value -> assertThat(new Row(value).weight()).isGreaterThan(100_000));
    }
}
