package io.lockstep.source.mysql.value;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.model.ColumnType;
import io.lockstep.source.mysql.connection.MySqlQuote;
import java.math.BigDecimal;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Parses the values of MySQL's text protocol, with none of the driver's conversions. Bytes that the column's type
 * cannot have produced throw an {@link IllegalArgumentException}.
 */
public final class MySqlTextValues {
    private static final int LONG_DIGITS = 18;
    private static final int DATE_LENGTH = "2000-01-01".length();
    private static final int DATE_TIME_LENGTH = "2000-01-01 00:00:00".length();

    private MySqlTextValues() {}

    /** Turns a selected column's bytes into its value. */
    public interface TextParser {
        @Nullable
        Object parse(byte[] text);
    }

    /** What to select: MySQL prints a FLOAT with six digits, rounds FLOAT(M,D) and DOUBLE(M,D), and sends BIT raw. */
    public static String expression(MySqlColumn column) {
        String name = MySqlQuote.name(column.name());
        return switch (column.dataType()) {
            case "float", "double" -> name + " * 1E0";
            case "bit" -> name + " + 0";
            default -> name;
        };
    }

    public static TextParser parser(MySqlColumn column) {
        ColumnType type = column.type();
        if (type instanceof ColumnType.Int integer) {
            return text -> integer(text, integer);
        }
        if (type instanceof ColumnType.Real real) {
            return real.bits() == 32 ? text -> (float) real(text) : MySqlTextValues::real;
        }
        if (type instanceof ColumnType.Decimal decimal) {
            return text -> decimal(text, decimal);
        }
        if (type instanceof ColumnType.Date) {
            return MySqlTextValues::date;
        }
        if (type instanceof ColumnType.Timestamp timestamp) {
            return text -> dateTime(text, timestamp.precision());
        }
        if (type instanceof ColumnType.Uuid) {
            return text -> UUID.fromString(new String(text, US_ASCII));
        }
        return Spatial.is(column) ? Spatial::wkb : text -> text;
    }

    private static long integer(byte[] text, ColumnType.Int type) {
        long value;
        if (text.length > LONG_DIGITS) {
            String digits = new String(text, US_ASCII);
            value = type.signed() ? Long.parseLong(digits) : Long.parseUnsignedLong(digits);
        } else {
            boolean negative = text.length > 0 && text[0] == '-' && type.signed();
            value = negative ? -digits(text, 1, text.length) : digits(text, 0, text.length);
        }
        int spare = Long.SIZE - type.bits();
        require(value == (type.signed() ? value << spare >> spare : value << spare >>> spare));
        return value;
    }

    private static double real(byte[] text) {
        return Double.parseDouble(new String(text, US_ASCII));
    }

    private static BigDecimal decimal(byte[] text, ColumnType.Decimal type) {
        int point = type.scale() == 0 ? text.length : text.length - type.scale() - 1;
        require(point > 0 && (point == text.length || text[point] == '.'));
        BigDecimal value;
        if (text.length > LONG_DIGITS) {
            value = new BigDecimal(new String(text, US_ASCII));
        } else {
            boolean negative = text[0] == '-';
            long whole = digits(text, negative ? 1 : 0, point);
            long unscaled = append(whole, text, point + 1, text.length);
            value = BigDecimal.valueOf(negative ? -unscaled : unscaled, type.scale());
        }
        require(value.scale() == type.scale() && value.precision() <= type.precision());
        return value;
    }

    private static @Nullable Object date(byte[] text) {
        require(text.length == DATE_LENGTH && text[4] == '-');
        return Temporals.date((int) digits(text, 0, 4), month(text), (int) digits(text, 8, 10));
    }

    private static @Nullable Object dateTime(byte[] text, int scale) {
        require(text.length == DATE_TIME_LENGTH + (scale == 0 ? 0 : scale + 1) && text[4] == '-');
        long fraction = digits(text, DATE_TIME_LENGTH + 1, text.length);
        for (int digit = scale; digit < 6; digit++) {
            fraction *= 10;
        }
        long micros = Temporals.micros(digits(text, 11, 13), digits(text, 14, 16), digits(text, 17, 19), fraction);
        return Temporals.dateTime((int) digits(text, 0, 4), month(text), (int) digits(text, 8, 10), micros, scale);
    }

    private static int month(byte[] text) {
        int month = (int) digits(text, 5, 7);
        require(month <= 12);
        return month;
    }

    private static long digits(byte[] text, int from, int to) {
        return append(0, text, from, to);
    }

    private static long append(long start, byte[] text, int from, int to) {
        long value = start;
        for (int i = from; i < to; i++) {
            int digit = text[i] - '0';
            require(digit >= 0 && digit <= 9);
            value = value * 10 + digit;
        }
        return value;
    }

    private static void require(boolean ofItsType) {
        if (!ofItsType) {
            throw new IllegalArgumentException("not a value of the column's type");
        }
    }
}
