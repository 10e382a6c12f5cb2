package io.lockstep.writer.type;

import io.lockstep.writer.client.ClickHouse;
import java.time.ZoneId;
import java.util.List;

/**
 * What encoding needs to know of a ClickHouse server.
 *
 * @param wideYears whether {@code DateTime64} holds years 0 to 9999; older servers stop at 1900 and 2299
 */
public record ClickHouseCapabilities(ZoneId zone, boolean wideYears) {
    public static ClickHouseCapabilities of(ClickHouse clickHouse) {
        List<String> facts = clickHouse
                .rows("SELECT timezone(), toString(fromUnixTimestamp64Milli(toInt64(-62135596800000), 'UTC'))")
                .get(0);
        return new ClickHouseCapabilities(ZoneId.of(facts.get(0)), facts.get(1).startsWith("0001-01-01"));
    }
}
