package io.lockstep.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The text form of a value: what a String column holds for it, and how a key is saved or shown. */
public final class ValueText {
    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final DateTimeFormatter SECONDS = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
    private static final Pattern MOMENT =
            Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)(?: (\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?))?(?:\\+00)?");

    private ValueText() {}

    /** UTF-8, except that a binary value stays its own bytes. */
    public static byte[] format(ColumnType type, Object value) {
        if (value instanceof byte[] bytes) {
            return bytes;
        }
        if (type instanceof ColumnType.Array array && value instanceof List<?> elements) {
            return ArrayText.format(array, elements);
        }
        return scalar(type, value).getBytes(UTF_8);
    }

    /** Reads {@link #format}'s text, and ClickHouse's. Text that is no ordinary value of the type is {@link Verbatim}. */
    public static Object parse(ColumnType type, byte[] bytes) {
        if (type instanceof ColumnType.Text || type instanceof ColumnType.Label || type instanceof ColumnType.Bytes) {
            return bytes;
        }
        String text = new String(bytes, UTF_8);
        try {
            return type instanceof ColumnType.Array array ? ArrayText.parse(array, bytes) : scalar(text, type);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException notOrdinary) {
            return new Verbatim(text, null);
        }
    }

    /** A row as strings that JSON can hold: each character stands for one byte of a value's text. */
    public static List<@Nullable String> save(List<Column> columns, Row row) {
        List<@Nullable String> texts = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            Object value = row.get(i);
            texts.add(value == null ? null : new String(format(columns.get(i).type(), value), ISO_8859_1));
        }
        return texts;
    }

    /** Undoes {@link #save}. */
    public static Row load(List<Column> columns, List<@Nullable String> texts) {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            String text = texts.get(i);
            values[i] = text == null ? null : parse(columns.get(i).type(), text.getBytes(ISO_8859_1));
        }
        return new Row(values);
    }

    private static String scalar(ColumnType type, Object value) {
        if (value instanceof Verbatim verbatim) {
            return verbatim.text();
        }
        if (value instanceof Infinity infinity) {
            return infinity == Infinity.POSITIVE ? "infinity" : "-infinity";
        }
        if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        }
        if (type instanceof ColumnType.Int integer && !integer.signed()) {
            return Long.toUnsignedString((Long) value);
        }
        if (type instanceof ColumnType.Date) {
            return LocalDate.ofEpochDay((Long) value).toString();
        }
        return type instanceof ColumnType.Timestamp timestamp ? moment(timestamp, (Long) value) : value.toString();
    }

    private static String moment(ColumnType.Timestamp type, long micros) {
        long seconds = Math.floorDiv(micros, MICROS_PER_SECOND);
        String fraction = Long.toString(MICROS_PER_SECOND + Math.floorMod(micros, MICROS_PER_SECOND));
        return SECONDS.format(LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC))
                + (type.precision() == 0 ? "" : "." + fraction.substring(1, 1 + type.precision()))
                + (type.instant() ? "+00" : "");
    }

    private static Object scalar(String text, ColumnType type) {
        if (type instanceof ColumnType.Int || type instanceof ColumnType.Bool) {
            String number = text.equals("true") ? "1" : text.equals("false") ? "0" : text;
            if (type instanceof ColumnType.Int integer) {
                return integer.signed() ? Long.parseLong(number) : Long.parseUnsignedLong(number);
            }
            return switch (number) {
                case "0" -> false;
                case "1" -> true;
                default -> throw new IllegalArgumentException(text);
            };
        }
        if (type instanceof ColumnType.Real real) {
            String number = text.replace("inf", "Infinity").replace("nan", "NaN");
            return real.bits() == 32 ? (Object) Float.valueOf(number) : (Object) Double.valueOf(number);
        }
        if (type instanceof ColumnType.Decimal decimal) {
            return new BigDecimal(text).setScale(decimal.scale(), RoundingMode.UNNECESSARY);
        }
        return type instanceof ColumnType.Uuid ? UUID.fromString(text) : moment(text, type);
    }

    private static Object moment(String text, ColumnType type) {
        if (text.equals("infinity") || text.equals("-infinity")) {
            return text.startsWith("-") ? Infinity.NEGATIVE : Infinity.POSITIVE;
        }
        Matcher parts = MOMENT.matcher(text);
        if (!parts.matches() || text.startsWith("0000")) {
            throw new IllegalArgumentException(text);
        }
        long day = LocalDate.parse(parts.group(1)).toEpochDay();
        long nanos =
                parts.group(2) == null ? 0 : LocalTime.parse(parts.group(2)).toNanoOfDay();
        boolean isDate = type instanceof ColumnType.Date;
        if (isDate ? nanos != 0 : nanos % 1000 != 0) {
            throw new IllegalArgumentException(text);
        }
        return isDate ? day : TimeUnit.DAYS.toMicros(day) + nanos / 1000;
    }
}
