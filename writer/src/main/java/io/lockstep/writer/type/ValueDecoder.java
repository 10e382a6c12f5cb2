package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.lockstep.model.ColumnType;
import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads a replica column's values as the source's type; one that the type does not have becomes a {@link Verbatim}. It
 * shares nothing with the encoders, so that it shows their mistakes.
 */
public interface ValueDecoder {
    long MICROS_PER_DAY = 86_400_000_000L;

    @Nullable
    Object read(RowInput in);

    static ValueDecoder of(ColumnType source, ReplicaType replica, ClickHouseDialect dialect) {
        if (replica instanceof ReplicaType.NullableType orNull) {
            ValueDecoder inner = of(source, orNull.inner(), dialect);
            return in -> in.number(1, false) == 1 ? null : inner.read(in);
        }
        ColumnType kind = storedAs(source, replica);
        ValueDecoder own = direct(kind, replica, dialect);
        return kind.equals(source) ? own : in -> convert(own.read(in), kind, source);
    }

    /** The type that the column's values are first read as. Only an override makes that another than the source's. */
    static ColumnType storedAs(ColumnType source, ReplicaType replica) {
        boolean integral = source instanceof ColumnType.Int || source instanceof ColumnType.Bool;
        if (replica instanceof ReplicaType.IntType integer) {
            return integral ? source : new ColumnType.Int(64, integer.signed());
        } else if (replica instanceof ReplicaType.BoolType) {
            return integral ? source : new ColumnType.Bool();
        } else if (replica instanceof ReplicaType.FloatType real) {
            return source instanceof ColumnType.Real ? source : new ColumnType.Real(real.bits());
        } else if (replica instanceof ReplicaType.DecimalType decimal) {
            return source instanceof ColumnType.Decimal own && own.scale() == decimal.scale()
                    ? source
                    : new ColumnType.Decimal(decimal.precision(), decimal.scale());
        } else if (replica instanceof ReplicaType.DateType || replica instanceof ReplicaType.DateTimeType) {
            boolean temporal = source instanceof ColumnType.Date || source instanceof ColumnType.Timestamp;
            return temporal ? source : new ColumnType.Timestamp(6, false);
        } else if (replica instanceof ReplicaType.UuidType) {
            return new ColumnType.Uuid();
        }
        boolean parsed = replica instanceof ReplicaType.ArrayType && !(source instanceof ColumnType.Array);
        return parsed ? new ColumnType.Array(new ColumnType.Text()) : source;
    }

    /** Reads a value's text as another type. */
    static @Nullable Object convert(@Nullable Object value, ColumnType from, ColumnType to) {
        return value == null ? null : ValueText.parse(to, ValueText.format(from, value));
    }

    private static ValueDecoder direct(ColumnType kind, ReplicaType replica, ClickHouseDialect dialect) {
        int width = replica.width();
        if (replica instanceof ReplicaType.IntType integer) {
            return integer(kind, width, integer.signed());
        } else if (replica instanceof ReplicaType.BoolType) {
            return integer(kind, width, false);
        } else if (replica instanceof ReplicaType.FloatType) {
            return real((ColumnType.Real) kind, width);
        } else if (replica instanceof ReplicaType.DecimalType decimal) {
            return width <= Long.BYTES
                    ? in -> BigDecimal.valueOf(in.number(width, true), decimal.scale())
                    : in -> new BigDecimal(in.wideNumber(width, true), decimal.scale());
        } else if (replica instanceof ReplicaType.DateType day) {
            return in -> moment(kind, in.number(width, day.wide()) * MICROS_PER_DAY);
        } else if (replica instanceof ReplicaType.DateTimeType moment) {
            return moment(kind, moment, dialect);
        } else if (replica instanceof ReplicaType.UuidType) {
            return in -> new UUID(in.number(8, true), in.number(8, true));
        } else if (replica instanceof ReplicaType.ArrayType array) {
            return list(of(((ColumnType.Array) kind).element(), array.element(), dialect));
        } else if (replica instanceof ReplicaType.FixedStringType fixed) {
            return in -> dialect.decode(kind, in.bytes(fixed.length()));
        } else if (replica instanceof ReplicaType.EnumType enumType) {
            Map<Long, String> labels =
                    enumType.labels().entrySet().stream().collect(toMap(Map.Entry::getValue, Map.Entry::getKey));
            return in -> parse(kind, labels.getOrDefault(in.number(width, true), ""));
        }
        return in -> dialect.decode(kind, in.bytes(in.length()));
    }

    private static ValueDecoder integer(ColumnType kind, int width, boolean signed) {
        if (kind instanceof ColumnType.Int own && width <= Long.BYTES && own.signed() == signed) {
            return in -> in.number(width, signed);
        }
        if (kind instanceof ColumnType.Bool && width == 1) {
            return in -> {
                long number = in.number(1, signed);
                return number == 0 || number == 1 ? (Object) (number == 1) : new Verbatim(Long.toString(number), null);
            };
        }
        return in -> parse(kind, in.wideNumber(width, signed).toString());
    }

    private static Object parse(ColumnType kind, String text) {
        return ValueText.parse(kind, text.getBytes(UTF_8));
    }

    private static ValueDecoder real(ColumnType.Real kind, int width) {
        return in -> {
            long bits = in.number(width, true);
            double number = width == 4 ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
            if (kind.bits() == 64) {
                return number;
            }
            boolean exact = Double.compare((float) number, number) == 0;
            return exact ? (Object) (float) number : new Verbatim(Double.toString(number), null);
        };
    }

    /** An instant is read as it is; any other value is the wall-clock time in the column's zone. */
    private static ValueDecoder moment(ColumnType kind, ReplicaType.DateTimeType replica, ClickHouseDialect dialect) {
        boolean instant = kind instanceof ColumnType.Timestamp timestamp && timestamp.instant();
        ZoneRules zone = (instant ? ZoneOffset.UTC : dialect.zoneOf(replica)).getRules();
        long perSecond = BigInteger.TEN.pow(replica.precision()).longValue();
        long tickNanos = 1_000_000_000 / perSecond;
        long farthest = Long.MAX_VALUE / 2_000_000;
        return in -> {
            long ticks = in.number(replica.wide() ? 8 : 4, replica.wide());
            long seconds = Math.floorDiv(ticks, perSecond);
            long nanos = Math.floorMod(ticks, perSecond) * tickNanos;
            if (nanos % 1000 != 0 || seconds > farthest || seconds < -farthest) {
                return new Verbatim(BigDecimal.valueOf(ticks, replica.precision()) + " s after 1970", null);
            }
            seconds += zone.getOffset(Instant.ofEpochSecond(seconds)).getTotalSeconds();
            return moment(kind, seconds * 1_000_000 + nanos / 1000);
        };
    }

    private static Object moment(ColumnType kind, long micros) {
        if (kind instanceof ColumnType.Timestamp) {
            return micros;
        }
        return micros % MICROS_PER_DAY == 0
                ? (Object) (micros / MICROS_PER_DAY)
                : new Verbatim(new String(ValueText.format(new ColumnType.Timestamp(6, false), micros), UTF_8), null);
    }

    private static ValueDecoder list(ValueDecoder element) {
        return in -> {
            List<@Nullable Object> elements = new ArrayList<>();
            for (int left = in.length(); left > 0; left--) {
                elements.add(element.read(in));
            }
            return elements;
        };
    }
}
