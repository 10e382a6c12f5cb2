package io.lockstep.source.postgres.value;

import io.lockstep.model.Infinity;
import io.lockstep.model.Verbatim;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses dates and timestamps as PostgreSQL prints them in the ISO style and in UTC. */
final class TimestampParser {
    private static final int DATE_LENGTH = "2000-01-01".length();
    private static final int TIMESTAMP_LENGTH = "2000-01-01 00:00:00".length();
    private static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private static final long[] MICROS_PER_UNIT = {1_000_000, 100_000, 10_000, 1_000, 100, 10, 1};
    private static final Pattern OUT_OF_RANGE = Pattern.compile("(\\d{4,7})-\\d\\d-\\d\\d(?: [\\d:.+]{8,18})?( BC)?");

    private TimestampParser() {}

    static Object date(byte[] text, int from, int to) {
        return isOrdinary(text, from, to) && to - from == DATE_LENGTH
                ? (Object) day(text, from)
                : outOfRange(PostgresTextValues.ascii(text, from, to), FIRST_DAY, LAST_DAY);
    }

    static Object timestamp(PostgresType type, byte[] text, int from, int to) {
        if (!isOrdinary(text, from, to)) {
            long last = (LAST_DAY + 1) * MICROS_PER_DAY - MICROS_PER_UNIT[type.precision()];
            return outOfRange(PostgresTextValues.ascii(text, from, to), FIRST_DAY * MICROS_PER_DAY, last);
        }
        int end = type.kind() == PostgresType.TypeKind.TIMESTAMPTZ ? to - "+00".length() : to;
        int point = from + TIMESTAMP_LENGTH;
        int decimals = end - point - 1;
        if (end < point
                || decimals > 6
                || (end > point && text[point] != '.')
                || (end < to && (text[end] != '+' || PostgresTextValues.digits(text, end + 1, to) != 0))) {
            throw new IllegalArgumentException("not an ISO timestamp in UTC");
        }
        long seconds =
                twoDigits(text, from + 11) * 3600L + twoDigits(text, from + 14) * 60L + twoDigits(text, from + 17);
        long micros = end == point ? 0 : PostgresTextValues.digits(text, point + 1, end) * MICROS_PER_UNIT[decimals];
        return day(text, from) * MICROS_PER_DAY + seconds * 1_000_000 + micros;
    }

    private static boolean isOrdinary(byte[] text, int from, int to) {
        return to - from >= DATE_LENGTH && text[from + 4] == '-' && text[from + 7] == '-' && text[to - 1] != 'C';
    }

    private static long day(byte[] text, int from) {
        try {
            int year = twoDigits(text, from) * 100 + twoDigits(text, from + 2);
            return LocalDate.of(year, twoDigits(text, from + 5), twoDigits(text, from + 8))
                    .toEpochDay();
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("not a date", e);
        }
    }

    /** Parses two digits, without a loop: a timestamp has seven such pairs, and this runs for every value. */
    private static int twoDigits(byte[] text, int at) {
        int tens = text[at] - '0';
        int ones = text[at + 1] - '0';
        if ((tens | (9 - tens) | ones | (9 - ones)) < 0) {
            throw new IllegalArgumentException("not a number");
        }
        return 10 * tens + ones;
    }

    private static Object outOfRange(String text, long first, long last) {
        if (text.equals("infinity") || text.equals("-infinity")) {
            return text.startsWith("-") ? Infinity.NEGATIVE : Infinity.POSITIVE;
        }
        Matcher parts = OUT_OF_RANGE.matcher(text);
        if (!parts.matches() || (parts.group(2) == null && parts.group(1).length() == 4)) {
            throw new IllegalArgumentException("not an ISO date");
        }
        return new Verbatim(text, parts.group(2) == null ? last : first);
    }
}
