package io.lockstep.connect.sink.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WiderTypesTest {
    private static final List<String> TYPES = List.of(
            "Bool",
            "Int8",
            "UInt8",
            "Int32",
            "UInt32",
            "Nullable(Int64)",
            "UInt64",
            "Float32",
            "Float64",
            "Decimal(5, 2)",
            "Decimal(65, 30)",
            "Decimal(65, 0)",
            "Date32",
            "DateTime64(0, 'UTC')",
            "Nullable(DateTime64(6, 'UTC'))",
            "UUID",
            "String",
            "LowCardinality(String)",
            "Array(Nullable(Int32))",
            "Array(Nullable(Int64))",
            "Array(Nullable(String))");

    /** Or else two tasks with different schemas would alter a table back and forth. */
    @Test
    void aWidenedTypeIsNeverWidenedAgainForEitherOfItsParts() {
        for (String one : TYPES) {
            for (String other : TYPES) {
                String wider = WiderTypes.of(one, other);
                assertThat(List.of(WiderTypes.of(wider, one), WiderTypes.of(wider, other)))
                        .as("%s and %s", one, other)
                        .containsOnly(wider);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Int32         | UInt32          | Int64
            UInt64        | Nullable(Int8)  | Nullable(Int128)
            Int32         | Decimal(5, 2)   | Decimal(12, 2)
            Int64         | Float64         | String
            Decimal(65, 0)| Decimal(65, 30) | String
            """)
    void neitherLosesAValue(String one, String other, String wider) {
        assertThat(WiderTypes.of(one, other)).isEqualTo(wider);
    }
}
