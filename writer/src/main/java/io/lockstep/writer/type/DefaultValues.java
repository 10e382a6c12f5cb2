package io.lockstep.writer.type;

import static io.lockstep.writer.sql.Sql.literal;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lockstep.model.ColumnType;
import io.lockstep.writer.sql.Sql;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Spells a source value as a ClickHouse constant that is exactly that value. */
public final class DefaultValues {
    private static final Pattern PRINTABLE = Pattern.compile("[ -~]*");

    private DefaultValues() {}

    /** The column with a default that gives old rows this value; empty if there is no such default. */
    public static Optional<ReplicaColumn> filled(
            ReplicaColumn column, ColumnType source, @Nullable Object value, ClickHouseDialect dialect) {
        ReplicaType type = column.parsed();
        if (value == null || (value instanceof List<?> list && list.isEmpty() && type instanceof ReplicaType.Array)) {
            return value == null && !type.nullable() ? Optional.empty() : Optional.of(column);
        }
        RowBuffer encoded = new RowBuffer();
        if (!ColumnEncoder.of(source, type.bare(), dialect).write(value, encoded)) {
            return Optional.empty();
        }
        return constant(type.bare(), encoded.toArray()).map(column::defaulting);
    }

    private static Optional<String> constant(ReplicaType type, byte[] encoded) {
        if (type instanceof ReplicaType.Int integer) {
            return Optional.of(literal(number(encoded, integer.signed()).toString()));
        } else if (type instanceof ReplicaType.Bool) {
            return Optional.of(Boolean.toString(encoded[0] == 1));
        } else if (type instanceof ReplicaType.Decimal decimal) {
            return Optional.of(literal(new BigDecimal(number(encoded, true), decimal.scale()).toPlainString()));
        } else if (type instanceof ReplicaType.Real real) {
            // ClickHouse's parsing of floats is not exact.
            return Optional.of("reinterpretAsFloat" + real.bits() + "(" + Sql.bytes(encoded) + ")");
        } else if (type instanceof ReplicaType.Day day) {
            return Optional.of(
                    literal(LocalDate.ofEpochDay(number(encoded, day.wide()).longValue())
                            .toString()));
        } else if (type instanceof ReplicaType.Moment moment && moment.wide() && moment.precision() <= 6) {
            BigInteger micros = number(encoded, true).multiply(BigInteger.TEN.pow(6 - moment.precision()));
            return Optional.of("fromUnixTimestamp64Micro(toInt64(" + micros + "), 'UTC')");
        } else if (type instanceof ReplicaType.Uuid) {
            ByteBuffer halves = ByteBuffer.wrap(encoded).order(ByteOrder.LITTLE_ENDIAN);
            return Optional.of(literal(new UUID(halves.getLong(), halves.getLong()).toString()));
        }
        return type instanceof ReplicaType.Text ? Optional.of(text(encoded)) : Optional.empty();
    }

    private static String text(byte[] encoded) {
        int last = 0;
        while (encoded[last] < 0) {
            last++;
        }
        byte[] bytes = Arrays.copyOfRange(encoded, last + 1, encoded.length);
        String text = new String(bytes, ISO_8859_1);
        return PRINTABLE.matcher(text).matches() ? literal(text) : Sql.bytes(bytes);
    }

    private static BigInteger number(byte[] littleEndian, boolean signed) {
        byte[] bytes = new byte[littleEndian.length];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = littleEndian[bytes.length - 1 - i];
        }
        return signed ? new BigInteger(bytes) : new BigInteger(1, bytes);
    }
}
