package io.lockstep.writer.type;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.ColumnType;
import io.lockstep.model.ValueText;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What ClickHouse takes a stored value for, and what that should be, as texts that do not depend on the encoders. */
record StoredText(ColumnType source, ReplicaType replica) {
    private static final DateTimeFormatter MOMENT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS").withZone(ZoneOffset.UTC);

    String sql(String column) {
        if (replica.bare() instanceof ReplicaType.ArrayType) {
            String each = "x" + column.length();
            return "concat('[', arrayStringConcat(arrayMap(" + each + " -> "
                    + elements().sql(each) + ", " + column + "), ','), ']')";
        }
        return "if(isNull(" + column + "), 'null', " + scalar("assumeNotNull(" + column + ")") + ")";
    }

    String of(@Nullable Object value) {
        if (value == null) {
            return "null";
        } else if (textual()) {
            return HexFormat.of().withUpperCase().formatHex(ValueText.format(source, value));
        } else if (value instanceof List<?> list) {
            return list.stream().map(elements()::of).collect(joining(",", "[", "]"));
        } else if (value instanceof Boolean truth) {
            return truth ? "1" : "0";
        } else if (value instanceof BigDecimal decimal) {
            return decimal.stripTrailingZeros().toPlainString();
        } else if (source instanceof ColumnType.Real) {
            return Long.toString(Double.doubleToLongBits(((Number) value).doubleValue()));
        } else if (source instanceof ColumnType.Int integer && !integer.signed()) {
            return Long.toUnsignedString((Long) value);
        } else if (temporal() && value instanceof Long count) {
            return MOMENT.format(
                    Instant.EPOCH.plus(count, source instanceof ColumnType.Date ? ChronoUnit.DAYS : ChronoUnit.MICROS));
        }
        return value.toString();
    }

    private String scalar(String value) {
        if (textual()) {
            return "hex(" + (replica.bare() instanceof ReplicaType.EnumType ? "toString(" + value + ")" : value) + ")";
        } else if (source instanceof ColumnType.Int || source instanceof ColumnType.Bool) {
            return "toString(toInt256(" + value + "))";
        } else if (source instanceof ColumnType.Real) {
            return "toString(reinterpretAsInt64(toFloat64(" + value + ")))";
        }
        boolean instant = source instanceof ColumnType.Timestamp timestamp && timestamp.instant();
        String text = "toString(" + value
                + (instant && replica.bare() instanceof ReplicaType.DateTimeType ? ", 'UTC')" : ")");
        return temporal()
                ? "concat(" + text + ", substring('0000-00-00 00:00:00.000000000', length(" + text + ") + 1))"
                : text;
    }

    private boolean textual() {
        ReplicaType bare = replica.bare();
        return bare instanceof ReplicaType.StringType
                || bare instanceof ReplicaType.FixedStringType
                || bare instanceof ReplicaType.EnumType;
    }

    private boolean temporal() {
        return source instanceof ColumnType.Date || source instanceof ColumnType.Timestamp;
    }

    private StoredText elements() {
        return new StoredText(((ColumnType.Array) source).element(), ((ReplicaType.ArrayType) replica).element());
    }
}
