package io.lockstep.writer.type;

import static io.lockstep.writer.sql.Sql.literal;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lockstep.model.ColumnType;
import io.lockstep.writer.sql.Sql;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Renders the value that the source gave a new column's old rows as an exact DEFAULT for ClickHouse. */
public final class DefaultValues {
    private static final Pattern PRINTABLE = Pattern.compile("[ -~]*");

    private DefaultValues() {}

    /** The column with a default that gives old rows this value; empty if there is no such default. */
    public static Optional<ReplicaColumn> filled(
            ReplicaColumn column, ColumnType source, @Nullable Object value, ClickHouseDialect dialect) {
        ReplicaType type = column.parsed();
        if (value == null
                || (value instanceof List<?> list && list.isEmpty() && type instanceof ReplicaType.ArrayType)) {
            return value == null && !type.nullable() ? Optional.empty() : Optional.of(column);
        }
        return constant(type.bare(), source, value, dialect, micros -> micros).map(column::defaulting);
    }

    /**
     * The same value for a query. A time is kept from becoming a constant, since ClickHouse sends those to its shards as
     * text, and reads the year 0000 there as the current one.
     */
    static Optional<String> inQuery(ReplicaColumn column, ColumnType source, Object value, ClickHouseDialect dialect) {
        return constant(column.parsed().bare(), source, value, dialect, micros -> "materialize(" + micros + ")");
    }

    private static Optional<String> constant(
            ReplicaType type, ColumnType source, Object value, ClickHouseDialect dialect, UnaryOperator<String> time) {
        RowBuffer encoded = new RowBuffer();
        return ColumnEncoder.of(source, type, dialect).write(value, encoded)
                ? Optional.ofNullable(constant(type, encoded, time))
                : Optional.empty();
    }

    private static @Nullable String constant(ReplicaType type, RowBuffer encoded, UnaryOperator<String> time) {
        RowInput in = new RowInput(encoded);
        if (type instanceof ReplicaType.IntType integer) {
            return literal(in.wideNumber(encoded.size(), integer.signed()).toString());
        } else if (type instanceof ReplicaType.BoolType) {
            return Boolean.toString(in.number(1, false) == 1);
        } else if (type instanceof ReplicaType.DecimalType decimal) {
            return literal(new BigDecimal(in.wideNumber(encoded.size(), true), decimal.scale()).toPlainString());
        } else if (type instanceof ReplicaType.FloatType real) {
            // ClickHouse's parsing of floats is not exact.
            return "reinterpretAsFloat" + real.bits() + "(" + Sql.bytes(encoded.toArray()) + ")";
        } else if (type instanceof ReplicaType.DateType day) {
            long days = in.number(encoded.size(), day.wide());
            return literal(LocalDate.ofEpochDay(days).toString());
        } else if (type instanceof ReplicaType.DateTimeType moment && moment.wide() && moment.precision() <= 6) {
            BigInteger micros = in.wideNumber(8, true).multiply(BigInteger.TEN.pow(6 - moment.precision()));
            return "fromUnixTimestamp64Micro(" + time.apply("toInt64(" + micros + ")") + ", 'UTC')";
        } else if (type instanceof ReplicaType.UuidType) {
            return literal(new UUID(in.number(8, true), in.number(8, true)).toString());
        } else if (type instanceof ReplicaType.StringType) {
            byte[] bytes = in.bytes(in.length());
            String text = new String(bytes, ISO_8859_1);
            return PRINTABLE.matcher(text).matches() ? literal(text) : Sql.bytes(bytes);
        }
        return null;
    }
}
