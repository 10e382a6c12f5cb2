package io.lockstep.source.mysql.value;

import io.lockstep.model.Verbatim;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import org.jspecify.annotations.Nullable;

/** Builds date and time values from their fields, for the binlog and for SELECTs alike. */
public final class Temporals {
    public static final long MICROS_PER_SECOND = 1_000_000;

    private static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;
    private static final int MAX_SCALE = 6;

    private Temporals() {}

    /** Null for the zero date; verbatim for one that no calendar has. */
    static @Nullable Object date(int year, int month, int day) {
        if (isReal(year, month, day)) {
            return LocalDate.of(year, month, day).toEpochDay();
        }
        return year + month + day == 0 ? null : new Verbatim(dateText(year, month, day), nearestDay(year, month, day));
    }

    /** As {@link #date}, with {@code micros} since midnight. */
    static @Nullable Object dateTime(int year, int month, int day, long micros, int scale) {
        if (isReal(year, month, day)) {
            return LocalDate.of(year, month, day).toEpochDay() * MICROS_PER_DAY + micros;
        }
        if (year + month + day + micros == 0) {
            return null;
        }
        String text = dateText(year, month, day) + " " + timeText(micros, scale);
        return new Verbatim(text, nearestDay(year, month, day) * MICROS_PER_DAY + (year == 0 ? 0 : micros));
    }

    static long micros(long hours, long minutes, long seconds, long fraction) {
        return (hours * 3600 + minutes * 60 + seconds) * MICROS_PER_SECOND + fraction;
    }

    static String dateText(int year, int month, int day) {
        return digits(year, 4) + "-" + digits(month, 2) + "-" + digits(day, 2);
    }

    /** A time of day, or a TIME, which may be negative or longer than a day. */
    static String timeText(long micros, int scale) {
        long seconds = Math.abs(micros) / MICROS_PER_SECOND;
        String fraction = digits(Math.abs(micros) % MICROS_PER_SECOND, MAX_SCALE);
        return (micros < 0 ? "-" : "") + digits(seconds / 3600, 2) + ":" + digits(seconds / 60 % 60, 2) + ":"
                + digits(seconds % 60, 2) + (scale == 0 ? "" : "." + fraction.substring(0, scale));
    }

    private static String digits(long number, int width) {
        String text = Long.toString(number);
        return "0".repeat(Math.max(0, width - text.length())) + text;
    }

    private static boolean isReal(int year, int month, int day) {
        return year > 0 && month > 0 && day > 0 && day <= Month.of(month).length(Year.isLeap(year));
    }

    private static long nearestDay(int year, int month, int day) {
        LocalDate first = year == 0 ? LocalDate.of(1, 1, 1) : LocalDate.of(year, Math.max(1, month), 1);
        int within = year == 0 || month == 0 ? 1 : Math.min(Math.max(1, day), first.lengthOfMonth());
        return first.withDayOfMonth(within).toEpochDay();
    }
}
