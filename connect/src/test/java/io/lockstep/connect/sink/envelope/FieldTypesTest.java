package io.lockstep.connect.sink.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.debezium.data.VariableScaleDecimal;
import io.debezium.time.IsoDate;
import io.debezium.time.IsoTimestamp;
import io.debezium.time.MicroTime;
import io.debezium.time.MicroTimestamp;
import io.debezium.time.NanoTime;
import io.debezium.time.NanoTimestamp;
import io.debezium.time.StructuredDate;
import io.debezium.time.StructuredTimestamp;
import io.debezium.time.ZonedTimestamp;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Verbatim;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;

/** Random values, as Debezium's own classes encode them, come out as they went in. */
class FieldTypesTest {
    private static final int TRIES = 500;
    private final Random random = new Random(1);

    @Test
    void everyFormOfATimeGivesTheSameValue() {
        for (int i = 0; i < TRIES; i++) {
            // Nanoseconds overflow outside the years 1678 to 2261.
            long micros = random.nextLong(-9_000_000_000_000_000L, 9_000_000_000_000_000L);
            OffsetDateTime moment =
                    Instant.EPOCH.plus(micros, ChronoUnit.MICROS).atOffset(ZoneOffset.UTC);
            LocalDateTime time = moment.toLocalDateTime();
            OffsetDateTime zoned = moment.withOffsetSameInstant(ZoneOffset.ofHours(random.nextInt(-12, 13)));
            assertThat(List.of(
                            read(MicroTimestamp.schema(), MicroTimestamp.toEpochMicros(time, null)),
                            read(NanoTimestamp.schema(), NanoTimestamp.toEpochNanos(time, null)),
                            read(IsoTimestamp.schema(), IsoTimestamp.toIsoString(time, null)),
                            read(ZonedTimestamp.schema(), ZonedTimestamp.toIsoString(zoned, null)),
                            read(StructuredTimestamp.schema(), StructuredTimestamp.from(time))))
                    .containsOnly(micros);
            LocalDate day = time.toLocalDate();
            assertThat(List.of(
                            read(io.debezium.time.Date.schema(), (int) day.toEpochDay()),
                            read(IsoDate.schema(), IsoDate.toIsoString(day, null)),
                            read(StructuredDate.schema(), StructuredDate.from(day))))
                    .containsOnly(day.toEpochDay());
            long nanos = time.toLocalTime().toNanoOfDay();
            assertThat(Stream.of(read(MicroTime.schema(), nanos / 1000), read(NanoTime.schema(), nanos))
                            .map(text -> LocalTime.parse(text(text))))
                    .containsOnly(time.toLocalTime());
        }
    }

    @Test
    void everyExactFormOfADecimalKeepsItsDigits() {
        for (int i = 0; i < TRIES; i++) {
            BigDecimal number = new BigDecimal(
                    new BigInteger(random.nextInt(1, 200), random).subtract(BigInteger.TEN), random.nextInt(30));
            Schema precise = Decimal.builder(number.scale())
                    .parameter("connect.decimal.precision", "65")
                    .build();
            assertThat(read(precise, number)).isEqualTo(number);
            assertThat(read(declared("NUMERIC", 65, number.scale()), number.toPlainString()))
                    .isEqualTo(number);
            Schema variable = VariableScaleDecimal.schema();
            assertThat(text(read(variable, VariableScaleDecimal.fromLogical(variable, number))))
                    .isEqualTo(number.toPlainString());
        }
    }

    @Test
    void valuesOutsideTheirTypeStayText() {
        assertThat(read(declared("NUMERIC", 10, 2), "NAN")).isEqualTo(new Verbatim("NaN", null));
        assertThat(text(read(declared("NUMERIC", 0, 0), "NEGATIVE_INFINITY"))).isEqualTo("-Infinity");
        assertThat(((Verbatim) read(io.debezium.time.Date.schema(), (int)
                                LocalDate.of(-43, 3, 15).toEpochDay()))
                        .text())
                .isEqualTo("0044-03-15 BC");
        Struct invalid = StructuredDate.from(LocalDate.of(2020, 1, 15));
        assertThat(read(invalid.schema(), invalid.put("month", (byte) 0))).isEqualTo(new Verbatim("2020-00-15", null));
        assertThat(FieldTypes.of(DebeziumConnector.MYSQL, invalid.schema())
                        .read(invalid.put("year", 0).put("day", (byte) 0)))
                .isNull();
    }

    /** As stock Debezium sends them. */
    @Test
    void debeziumsStandInsAreUndone() {
        assertThat(read(NanoTimestamp.schema(), Long.MAX_VALUE)).isEqualTo(Infinity.POSITIVE);
        assertThat(read(NanoTimestamp.schema(), Long.MIN_VALUE)).isEqualTo(Infinity.NEGATIVE);
        assertThat(read(io.debezium.time.Year.schema(), 1900)).isEqualTo(0L);
        assertThat(read(io.debezium.time.Year.schema(), 1901)).isEqualTo(1901L);

        // numeric(3, -2)
        BigDecimal hundreds = new BigDecimal("12300");
        Schema precise = Decimal.builder(2046)
                .parameter("connect.decimal.precision", "3")
                .build();
        assertThat(FieldTypes.of(DebeziumConnector.POSTGRES, precise).type()).isEqualTo(new ColumnType.Decimal(5, 0));
        assertThat(read(precise, hundreds.setScale(2046))).isEqualTo(hundreds);
        assertThat(read(declared("NUMERIC", 3, 2046), hundreds.setScale(2046).toPlainString()))
                .isEqualTo(hundreds);
    }

    private static Schema declared(String type, int length, int scale) {
        return SchemaBuilder.string()
                .parameter("__debezium.source.column.type", type)
                .parameter("__debezium.source.column.length", Integer.toString(length))
                .parameter("__debezium.source.column.scale", Integer.toString(scale))
                .build();
    }

    private static Object read(Schema schema, Object value) {
        return requireNonNull(FieldTypes.of(DebeziumConnector.POSTGRES, schema).read(value));
    }

    private static String text(Object bytes) {
        return new String((byte[]) bytes, UTF_8);
    }
}
