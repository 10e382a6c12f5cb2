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
 * Encodes dates and timestamps as ticks since 1970: ClickHouse clamps or misreads text near the ends of its ranges.
 *
 * @param sourceUnit microseconds in one unit of the source's values
 * @param tickNanos nanoseconds in one tick of the column
 * @param wallClockZone the column's zone, where the source has a wall-clock time and that zone is not UTC
 * @param reserved the ticks at each end of the range that only an infinity may have
 */
record TimeEncoder(
        long sourceUnit,
        long tickNanos,
        long first,
        long last,
        int width,
        @Nullable ZoneId wallClockZone,
        int reserved) implements ValueEncoder {
    private static final long MICROS_PER_DAY = 86_400_000_000L;
    private static final long NANOS_PER_DAY = MICROS_PER_DAY * 1000;
    private static final long YEAR_0 = -719_528;
    private static final long YEAR_1900 = -25_567;
    private static final long YEAR_2262 = 106_651;
    private static final long YEAR_2300 = 120_530;
    private static final long YEAR_10000 = 2_932_897;

    static TimeEncoder of(ColumnType source, ReplicaType.DateType day, int reserved) {
        return day.wide()
                ? new TimeEncoder(unit(source), NANOS_PER_DAY, YEAR_1900, YEAR_2300 - 1, 4, null, reserved)
                : new TimeEncoder(unit(source), NANOS_PER_DAY, 0, 0xFFFF, 2, null, reserved);
    }

    static TimeEncoder of(ColumnType source, ReplicaType.DateTimeType moment, ClickHouseDialect dialect, int reserved) {
        ZoneId zone = dialect.zoneOf(moment);
        boolean instant = source instanceof ColumnType.Timestamp timestamp && timestamp.instant();
        ZoneId wallClockZone = instant || zone.normalized().equals(ZoneOffset.UTC) ? null : zone;
        long tickNanos = BigInteger.TEN.pow(9 - moment.precision()).longValue();
        long perDay = NANOS_PER_DAY / tickNanos;
        boolean allYears = dialect.wideYears() && moment.precision() <= 6;
        long endDay = allYears ? YEAR_10000 : moment.precision() <= 6 ? YEAR_2300 : YEAR_2262;
        long first = moment.wide() ? (allYears ? YEAR_0 : YEAR_1900) * perDay : 0;
        long last = moment.wide() ? endDay * perDay - 1 : 0xFFFF_FFFFL;
        return new TimeEncoder(unit(source), tickNanos, first, last, moment.width(), wallClockZone, reserved);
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
        long local = (Long) value * sourceUnit;
        long micros = local - zoneOffset(local);
        long ticks = ticks(micros);
        out.number(ticks, width);
        return ticks >= first + reserved
                && ticks <= last - reserved
                && (tickNanos <= 1000 || micros % (tickNanos / 1000) == 0)
                && roundTrips(micros, local);
    }

    @Override
    public void writeNearest(Object value, RowBuffer out) {
        long local = (Long) value * sourceUnit;
        out.number(Math.max(first, Math.min(last, ticks(local - zoneOffset(local)))), width);
    }

    private long ticks(long micros) {
        if (tickNanos >= 1000) {
            return Math.floorDiv(micros, tickNanos / 1000);
        }
        long limit = Long.MAX_VALUE / 1000;
        return Math.max(-limit, Math.min(limit, micros)) * (1000 / tickNanos);
    }

    private long zoneOffset(long local) {
        if (wallClockZone == null) {
            return 0;
        }
        LocalDateTime time = LocalDateTime.ofEpochSecond(Math.floorDiv(local, 1_000_000), 0, ZoneOffset.UTC);
        return wallClockZone.getRules().getOffset(time).getTotalSeconds() * 1_000_000L;
    }

    /** False in the hour that daylight saving skips: no instant has that wall-clock time. */
    private boolean roundTrips(long micros, long local) {
        if (wallClockZone == null) {
            return true;
        }
        Instant instant = Instant.ofEpochSecond(Math.floorDiv(micros, 1_000_000));
        return micros + wallClockZone.getRules().getOffset(instant).getTotalSeconds() * 1_000_000L == local;
    }
}
