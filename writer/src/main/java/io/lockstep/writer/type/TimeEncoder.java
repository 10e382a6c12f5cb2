package io.lockstep.writer.type;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * Dates and timestamps, as ticks: ClickHouse clamps or misreads text near the ends of its ranges.
 *
 * @param sourceUnit microseconds in one unit of the source's values
 * @param tickNanos nanoseconds in one tick of the column
 * @param digitsIn the column's zone, where the source's digits must show in it and that zone is not UTC
 */
record TimeEncoder(
        long sourceUnit,
        long tickNanos,
        long first,
        long last,
        int width,
        @Nullable ZoneId digitsIn) implements ValueEncoder {
    private static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final long YEAR_0 = -719_528;
    private static final long YEAR_1900 = -25_567;
    private static final long YEAR_2262 = 106_651;
    private static final long YEAR_2300 = 120_530;
    private static final long YEAR_10000 = 2_932_897;

    static TimeEncoder of(ColumnType source, ReplicaType.Day day) {
        return new TimeEncoder(
                unit(source),
                MICROS_PER_DAY * 1000,
                day.wide() ? YEAR_1900 : 0,
                day.wide() ? YEAR_2300 - 1 : 0xFFFF,
                day.wide() ? 4 : 2,
                null);
    }

    static TimeEncoder of(ColumnType source, ReplicaType.Moment moment, ClickHouseCapabilities server) {
        ZoneId zone = moment.zone().isEmpty() ? server.zone() : ZoneId.of(moment.zone());
        boolean instant = source instanceof ColumnType.Timestamp timestamp && timestamp.instant();
        ZoneId digitsIn = instant || zone.normalized().equals(ZoneOffset.UTC) ? null : zone;
        long tickNanos = BigInteger.TEN.pow(9 - moment.precision()).longValue();
        if (!moment.wide()) {
            return new TimeEncoder(unit(source), tickNanos, 0, 0xFFFF_FFFFL, 4, digitsIn);
        }
        long perDay = MICROS_PER_DAY * 1000 / tickNanos;
        boolean wide = server.wideYears() && moment.precision() <= 6;
        long end = wide ? YEAR_10000 : moment.precision() <= 6 ? YEAR_2300 : YEAR_2262;
        return new TimeEncoder(
                unit(source), tickNanos, (wide ? YEAR_0 : YEAR_1900) * perDay, end * perDay - 1, 8, digitsIn);
    }

    private static long unit(ColumnType source) {
        return source instanceof ColumnType.Date ? MICROS_PER_DAY : 1;
    }

    @Override
    public boolean write(Object value, RowBuffer out) {
        if (value instanceof Infinity infinity) {
            out.number(infinity == Infinity.POSITIVE ? last : first, width);
            return true;
        }
        long digits = (Long) value * sourceUnit;
        long micros = digits - offsetOfDigits(digits);
        long ticks = ticks(micros);
        out.number(ticks, width);
        return ticks >= first
                && ticks <= last
                && (tickNanos <= 1000 || micros % (tickNanos / 1000) == 0)
                && shows(micros, digits);
    }

    @Override
    public void writeNearest(Object value, RowBuffer out) {
        long digits = (Long) value * sourceUnit;
        out.number(Math.max(first, Math.min(last, ticks(digits - offsetOfDigits(digits)))), width);
    }

    @Override
    public void writeZero(RowBuffer out) {
        out.number(0, width);
    }

    private long ticks(long micros) {
        if (tickNanos >= 1000) {
            return Math.floorDiv(micros, tickNanos / 1000);
        }
        long limit = Long.MAX_VALUE / 1000;
        return Math.max(-limit, Math.min(limit, micros)) * (1000 / tickNanos);
    }

    private long offsetOfDigits(long digits) {
        if (digitsIn == null) {
            return 0;
        }
        LocalDateTime local = LocalDateTime.ofEpochSecond(Math.floorDiv(digits, 1_000_000), 0, ZoneOffset.UTC);
        return digitsIn.getRules().getOffset(local).getTotalSeconds() * 1_000_000L;
    }

    /** No instant shows the digits of the hour that daylight saving skips. */
    private boolean shows(long micros, long digits) {
        if (digitsIn == null) {
            return true;
        }
        Instant instant = Instant.ofEpochSecond(Math.floorDiv(micros, 1_000_000));
        return micros + digitsIn.getRules().getOffset(instant).getTotalSeconds() * 1_000_000L == digits;
    }
}
