package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Verbatim;
import io.lockstep.writer.SampleSchemas;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** Source values of every type, with many at the ends of ClickHouse's ranges. */
public final class SampleValues {
    public static final List<ColumnType> TYPES = Stream.concat(
                    Stream.of(8, 16, 32, 64)
                            .flatMap(bits -> Stream.<ColumnType>of(
                                    new ColumnType.Int(bits, true), new ColumnType.Int(bits, false))),
                    Stream.of(
                            new ColumnType.Bool(),
                            new ColumnType.Real(32),
                            new ColumnType.Real(64),
                            new ColumnType.Decimal(2, 2),
                            new ColumnType.Decimal(9, 2),
                            new ColumnType.Decimal(18, 4),
                            new ColumnType.Decimal(19, 0),
                            new ColumnType.Decimal(38, 10),
                            new ColumnType.Decimal(76, 30),
                            new ColumnType.Text(),
                            new ColumnType.Label(),
                            new ColumnType.Bytes(),
                            new ColumnType.Date(false),
                            new ColumnType.Date(true),
                            new ColumnType.Timestamp(0, false),
                            new ColumnType.Timestamp(3, true),
                            new ColumnType.Timestamp(6, false),
                            new ColumnType.Timestamp(6, true),
                            new ColumnType.Uuid(),
                            new ColumnType.Array(SampleSchemas.INT),
                            new ColumnType.Array(new ColumnType.Label()),
                            new ColumnType.Array(new ColumnType.Date(true)),
                            new ColumnType.Array(new ColumnType.Decimal(9, 2)),
                            new ColumnType.Array(new ColumnType.Array(SampleSchemas.TEXT))))
            .toList();

    private static final List<String> EDGES = List.of(
            "0001-01-01T00:00",
            "1582-10-10T12:00",
            "1899-12-31T23:59:59.999999",
            "1900-01-01T00:00",
            "1969-12-31T23:59:59.999999",
            "1970-01-01T00:00",
            "2024-03-31T02:30",
            "2024-10-27T02:30",
            "2106-02-07T06:28:15",
            "2106-02-07T06:28:16",
            "2149-06-06T00:00",
            "2149-06-07T00:00",
            "2262-04-12T00:00",
            "2299-12-31T23:59:59.999999",
            "2300-01-01T00:00",
            "9999-12-31T23:59:59.999999");

    private SampleValues() {}

    public static byte[] text(String text) {
        return text.getBytes(UTF_8);
    }

    public static long day(String date) {
        return LocalDate.parse(date).toEpochDay();
    }

    public static long micros(String moment) {
        LocalDateTime parsed = LocalDateTime.parse(moment);
        return parsed.toEpochSecond(ZoneOffset.UTC) * 1_000_000 + parsed.getNano() / 1000;
    }

    /** Also the infinities and verbatim values that a source has for this type. */
    public static Arbitrary<Object> any(ColumnType type) {
        if (type instanceof ColumnType.Array array) {
            return lists(array, any(array.element()));
        }
        Arbitrary<Object> ordinary = ordinary(type);
        if (type instanceof ColumnType.Timestamp || type.equals(new ColumnType.Date(true))) {
            return Arbitraries.oneOf(ordinary, ordinary, Arbitraries.of(Infinity.values()));
        }
        return type instanceof ColumnType.Decimal || type instanceof ColumnType.Date
                ? Arbitraries.oneOf(ordinary, ordinary, Arbitraries.just(new Verbatim("odd", null)))
                : ordinary;
    }

    static Arbitrary<Object> ordinary(ColumnType type) {
        if (type instanceof ColumnType.Int integer) {
            int shift = 64 - integer.bits();
            long min = integer.signed() || shift == 0 ? Long.MIN_VALUE >> shift : 0;
            long max = integer.signed() || shift == 0 ? Long.MAX_VALUE >> shift : -1L >>> shift;
            return Arbitraries.oneOf(
                            Arbitraries.longs().between(min, max), Arbitraries.of(min, max, 0L, 1L, Math.max(min, -1)))
                    .asGeneric();
        } else if (type instanceof ColumnType.Bool) {
            return Arbitraries.of(true, false);
        } else if (type instanceof ColumnType.Real real) {
            Arbitrary<Double> numbers = Arbitraries.oneOf(
                    Arbitraries.doubles().between(-1e6, 1e6),
                    Arbitraries.longs().map(Double::longBitsToDouble).filter(number -> !number.isNaN()),
                    Arbitraries.of(-0.0, 0.1, Double.NaN, Double.NEGATIVE_INFINITY, Double.MAX_VALUE, 1.4e-45));
            return real.bits() == 64
                    ? numbers.asGeneric()
                    : numbers.map(Double::floatValue).asGeneric();
        } else if (type instanceof ColumnType.Decimal decimal) {
            BigInteger most = BigInteger.TEN.pow(decimal.precision()).subtract(BigInteger.ONE);
            return Arbitraries.oneOf(
                            Arbitraries.bigIntegers().between(most.negate(), most),
                            Arbitraries.of(most, most.negate(), BigInteger.ZERO))
                    .map(unscaled -> new BigDecimal(unscaled, decimal.scale()));
        } else if (type instanceof ColumnType.Date) {
            return moments().map(micros -> Math.floorDiv(micros, 86_400_000_000L));
        } else if (type instanceof ColumnType.Timestamp timestamp) {
            long tick = BigInteger.TEN.pow(6 - timestamp.precision()).longValue();
            return moments().map(micros -> Math.floorDiv(micros, tick) * tick);
        } else if (type instanceof ColumnType.Uuid) {
            return Combinators.combine(Arbitraries.longs(), Arbitraries.longs()).as(UUID::new);
        } else if (type instanceof ColumnType.Array array) {
            return lists(array, ordinary(array.element()));
        } else if (type instanceof ColumnType.Bytes) {
            return Arbitraries.bytes().array(byte[].class).ofMaxSize(200).asGeneric();
        }
        return Arbitraries.oneOf(
                        Arbitraries.strings().ofMaxLength(200), Arbitraries.of("", "ab", "it's", "\\N\t\n\0`", "😀"))
                .map(SampleValues::text);
    }

    private static Arbitrary<Long> moments() {
        return Arbitraries.oneOf(
                Arbitraries.of(EDGES).map(SampleValues::micros),
                Arbitraries.longs().between(micros(EDGES.get(0)), micros(EDGES.get(EDGES.size() - 1))),
                Arbitraries.longs().between(0, 40_000).map(days -> days * 86_400_000_000L));
    }

    private static Arbitrary<Object> lists(ColumnType.Array type, Arbitrary<Object> elements) {
        return elements.injectNull(type.element() instanceof ColumnType.Array ? 0 : 0.2)
                .list()
                .ofMaxSize(3)
                .asGeneric();
    }
}
