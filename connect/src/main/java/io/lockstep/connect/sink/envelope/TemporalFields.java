package io.lockstep.connect.sink.envelope;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Verbatim;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Dates, times and intervals, in the forms of every {@code time.precision.mode} and {@code interval.handling.mode}. */
final class TemporalFields {
    private static final long NANOS = 1_000_000_000;
    private static final long SECONDS_PER_DAY = 86_400;
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    /** Debezium's stand-ins for the infinities lie beyond these, and PostgreSQL's real timestamps hardly ever do. */
    private static final long EARLIEST_DAY = LocalDate.of(-4714, 1, 1).toEpochDay();

    private static final long LATEST_DAY = LocalDate.of(294_246, 1, 1).toEpochDay();

    /** Some versions let the days of those stand-ins overflow an int. */
    private static final Map<Long, Infinity> WRAPPED_DAYS =
            Map.of(-622_191_233L, Infinity.POSITIVE, 622_191_233L, Infinity.NEGATIVE, 622_191_232L, Infinity.NEGATIVE);

    private static final Pattern INTERVAL = Pattern.compile("P(-?\\d+)Y(-?\\d+)M(-?\\d+)D(T.*)");

    private TemporalFields() {}

    /** Empty unless a schema of this name is one of them. */
    static Optional<FieldType> of(String schemaName, DeclaredType declared) {
        boolean connect = schemaName.startsWith("org.apache.kafka.connect.data.");
        if (!connect && !schemaName.startsWith("io.debezium.time.")) {
            return Optional.empty();
        }
        return Optional.ofNullable(
                switch (schemaName.substring(schemaName.lastIndexOf('.') + 1)) {
                    case "Date" ->
                        date(
                                declared,
                                value -> day(
                                        connect ? Math.floorDiv(count(value), 1000 * SECONDS_PER_DAY) : count(value)));
                    case "IsoDate" ->
                        date(
                                declared,
                                value -> iso(
                                        value, text -> day(LocalDate.parse(text).toEpochDay())));
                    case "StructuredDate" -> date(declared, value -> structured((Struct) value, true));
                    case "Timestamp" -> timestamp(declared, 3, false, value -> ticks(count(value), 1000));
                    case "MicroTimestamp" -> timestamp(declared, 6, false, value -> ticks(count(value), 1_000_000));
                    case "NanoTimestamp" -> timestamp(declared, 6, false, value -> ticks(count(value), NANOS));
                    case "IsoTimestamp" ->
                        timestamp(
                                declared,
                                6,
                                false,
                                value -> iso(
                                        value,
                                        text -> moment(LocalDateTime.parse(text).atOffset(ZoneOffset.UTC))));
                    case "ZonedTimestamp" ->
                        timestamp(
                                declared,
                                6,
                                true,
                                value -> iso(value, text -> moment(OffsetDateTime.parse((String) value))));
                    case "StructuredTimestamp" ->
                        timestamp(declared, 6, false, value -> structured((Struct) value, false));
                    case "StructuredZonedTimestamp" ->
                        timestamp(declared, 6, true, value -> structured((Struct) value, false));
                    case "Time" -> time(declared, value -> Duration.ofMillis(count(value)));
                    case "MicroTime", "MicroDuration" ->
                        time(declared, value -> Duration.ofNanos(1000).multipliedBy(count(value)));
                    case "NanoTime", "NanoDuration" -> time(declared, value -> Duration.ofNanos(count(value)));
                    case "IsoTime" ->
                        time(
                                declared,
                                value -> Duration.ofNanos(
                                        LocalTime.parse(withoutZ(value)).toNanoOfDay()));
                    case "StructuredTime" -> time(declared, value -> sinceMidnight((Struct) value, ""));
                    case "ZonedTime" ->
                        FieldType.text(value -> {
                            OffsetTime time = OffsetTime.parse((String) value);
                            return clock(Duration.ofNanos(time.toLocalTime().toNanoOfDay()), -1)
                                    + zone(time.getOffset().getTotalSeconds());
                        });
                    case "StructuredZonedTime" ->
                        FieldType.text(value -> clock(sinceMidnight((Struct) value, ""), -1)
                                + zone(Structs.number((Struct) value, "offsetSeconds")));
                    case "StructuredDuration" ->
                        declared.postgres()
                                ? FieldType.text(value -> interval((Struct) value))
                                : time(declared, value -> sinceMidnight((Struct) value, "s"));
                    case "Interval" -> FieldType.text(value -> interval((String) value));
                    default -> null;
                });
    }

    private static FieldType date(DeclaredType declared, Function<Object, @Nullable Object> values) {
        return new FieldType(new ColumnType.Date(declared.postgres()), values);
    }

    private static FieldType timestamp(
            DeclaredType declared, int digits, boolean instant, Function<Object, @Nullable Object> values) {
        int known = declared.connector() == DebeziumConnector.SQL_SERVER ? -1 : declared.fractionDigits();
        return new FieldType(new ColumnType.Timestamp(known < 0 ? digits : Math.min(known, 6), instant), values);
    }

    /** MySQL prints as many digits as the column has, and PostgreSQL as few as the value needs. */
    private static FieldType time(DeclaredType declared, Function<Object, Duration> length) {
        int digits = declared.mysql() ? declared.fractionDigits() : -1;
        return FieldType.text(value -> clock(length.apply(value), digits));
    }

    @SuppressWarnings("JavaUtilDate") // Connect's own logical types are of that class.
    private static long count(Object value) {
        return value instanceof java.util.Date date ? date.getTime() : ((Number) value).longValue();
    }

    private static String withoutZ(Object value) {
        String text = (String) value;
        return text.endsWith("Z") ? text.substring(0, text.length() - 1) : text;
    }

    private static Object iso(Object value, Function<String, Object> finite) {
        return switch ((String) value) {
            case "infinity" -> Infinity.POSITIVE;
            case "-infinity" -> Infinity.NEGATIVE;
            default -> finite.apply(withoutZ(value));
        };
    }

    private static Object day(long day) {
        if (day >= FIRST_DAY && day <= LAST_DAY) {
            return day;
        }
        return day < EARLIEST_DAY || day > LATEST_DAY
                ? WRAPPED_DAYS.getOrDefault(day, day < 0 ? Infinity.NEGATIVE : Infinity.POSITIVE)
                : new Verbatim(calendar(day, ""), day < 0 ? FIRST_DAY : LAST_DAY);
    }

    private static Object ticks(long ticks, long perSecond) {
        if (ticks == Long.MAX_VALUE || ticks == Long.MIN_VALUE) {
            // In nanoseconds these would be ordinary years.
            return ticks < 0 ? Infinity.NEGATIVE : Infinity.POSITIVE;
        }
        return moment(Math.floorDiv(ticks, perSecond), Math.floorMod(ticks, perSecond) * (NANOS / perSecond));
    }

    private static Object moment(OffsetDateTime moment) {
        return moment(moment.toEpochSecond(), moment.getNano());
    }

    private static Object moment(long second, long nanos) {
        long day = Math.floorDiv(second, SECONDS_PER_DAY);
        if (day < EARLIEST_DAY || day > LATEST_DAY) {
            return day < 0 ? Infinity.NEGATIVE : Infinity.POSITIVE;
        }
        long micros = second * 1_000_000 + nanos / 1000;
        if (day >= FIRST_DAY && day <= LAST_DAY && nanos % 1000 == 0) {
            return micros;
        }
        String time = clock(Duration.ofSeconds(Math.floorMod(second, SECONDS_PER_DAY), nanos), -1);
        long nearest =
                Math.max(TimeUnit.DAYS.toMicros(FIRST_DAY), Math.min(TimeUnit.DAYS.toMicros(LAST_DAY + 1) - 1, micros));
        return new Verbatim(calendar(day, " " + time), nearest);
    }

    /** As PostgreSQL prints it. */
    private static String calendar(long day, String time) {
        LocalDate date = LocalDate.ofEpochDay(day);
        boolean bc = date.getYear() < 1;
        return digits(bc ? 1 - date.getYear() : date.getYear(), date.getMonthValue(), date.getDayOfMonth())
                + time
                + (bc ? " BC" : "");
    }

    private static String digits(long year, long month, long day) {
        return String.format(Locale.ROOT, "%04d-%02d-%02d", year, month, day);
    }

    /** This form alone keeps MySQL's zero and invalid dates. */
    private static @Nullable Object structured(Struct value, boolean date) {
        String special = Structs.text(value, "specialValue");
        if (!special.isEmpty()) {
            return special.startsWith("NEGATIVE") ? Infinity.NEGATIVE : Infinity.POSITIVE;
        }
        int year = (int) Structs.number(value, "year");
        int month = (int) Structs.number(value, "month");
        int dayOfMonth = (int) Structs.number(value, "day");
        Duration time = sinceMidnight(value, "");
        try {
            long day = LocalDate.of(year, month, dayOfMonth).toEpochDay();
            long second = day * SECONDS_PER_DAY + time.toSeconds() - Structs.number(value, "offsetSeconds");
            return date ? day(day) : moment(second, time.toNanosPart());
        } catch (DateTimeException invalid) {
            boolean zero = year == 0 && month == 0 && dayOfMonth == 0 && time.isZero();
            return zero
                    ? null
                    : new Verbatim(digits(year, month, dayOfMonth) + (date ? "" : " " + clock(time, -1)), null);
        }
    }

    /** A duration's fields have names in the plural. */
    private static Duration sinceMidnight(Struct value, String plural) {
        return Duration.ofHours(Structs.number(value, "hour" + plural))
                .plusMinutes(Structs.number(value, "minute" + plural))
                .plusSeconds(Structs.number(value, "second" + plural))
                .plusNanos(Structs.number(value, "nanos"));
    }

    /** With so many digits after the point, or with as few as are needed if that is negative. */
    private static String clock(Duration length, int digits) {
        Duration size = length.abs();
        String fraction = Long.toString(NANOS + size.toNanosPart()).substring(1);
        int end = fraction.length();
        while (end > Math.max(0, digits) && fraction.charAt(end - 1) == '0') {
            end--;
        }
        return (length.isNegative() ? "-" : "") + two(size.toHours()) + ":" + two(size.toMinutesPart()) + ":"
                + two(size.toSecondsPart()) + (end == 0 ? "" : "." + fraction.substring(0, end));
    }

    private static String two(long number) {
        return (number < 10 ? "0" : "") + number;
    }

    private static String zone(long seconds) {
        return (seconds < 0 ? "" : "+") + clock(Duration.ofSeconds(seconds), -1).replaceFirst("(:00)+$", "");
    }

    private static String interval(Struct value) {
        return interval(
                Structs.number(value, "years"),
                Structs.number(value, "months"),
                Structs.number(value, "days"),
                sinceMidnight(value, "s"));
    }

    private static String interval(String iso) {
        Matcher parts = INTERVAL.matcher(iso);
        return parts.matches()
                ? interval(
                        Long.parseLong(parts.group(1)),
                        Long.parseLong(parts.group(2)),
                        Long.parseLong(parts.group(3)),
                        Duration.parse("P" + parts.group(4)))
                : iso;
    }

    /** As PostgreSQL prints it: a part that follows a negative one has its sign. */
    private static String interval(long years, long months, long days, Duration time) {
        StringJoiner text = new StringJoiner(" ");
        long[] counts = {years, months, days};
        List<String> units = List.of(" year", " mon", " day");
        boolean afterNegative = false;
        for (int i = 0; i < counts.length; i++) {
            if (counts[i] != 0) {
                text.add((afterNegative && counts[i] > 0 ? "+" : "")
                        + counts[i]
                        + units.get(i)
                        + (counts[i] == 1 ? "" : "s"));
                afterNegative = counts[i] < 0;
            }
        }
        if (!time.isZero() || text.length() == 0) {
            text.add((afterNegative && !time.isNegative() ? "+" : "") + clock(time, -1));
        }
        return text.toString();
    }
}
