package io.lockstep.telemetry.sample;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * A server's totals at one moment. All times are microseconds since 1970 on its clock. It is saved as JSON, so its
 * names are kept.
 *
 * @param started when the server started
 * @param reset when all totals were last reset; zero if it does not say
 * @param totals by the statement's key
 */
record StatementSnapshot(long at, long started, long reset, Map<String, Totals> totals) {
    /** MySQL sums picoseconds in 64 bits, which 213 days of a statement's time fill. */
    static final long TIMER_WRAP_MICROS = Long.divideUnsigned(-1L, 1_000_000);

    /**
     * One statement's totals.
     *
     * @param since when they began, as nearly as the server says
     * @param dated whether totals that began anew would have another {@code since}
     * @param fastest the shortest run so far, in any unit; only where they are not dated
     * @param slowest the longest
     */
    record Totals(long since, boolean dated, long fastest, long slowest, long[] counters) {
        /**
         * MySQL adds to its totals without a lock, so one may fall a little. Only totals without a date are therefore
         * judged by their values.
         */
        boolean continues(Totals earlier) {
            long calls = StatementCounter.CALLS.in(earlier.counters);
            boolean fell = StatementCounter.ALL.stream().anyMatch(each -> each.in(counters) < each.in(earlier.counters))
                    || (calls > 0 && (fastest > earlier.fastest || slowest < earlier.slowest));
            return since == earlier.since && (earlier.dated || !fell);
        }
    }

    /** What each statement has added since the earlier snapshot, leaving out those that added nothing. */
    Map<String, long[]> minus(StatementSnapshot earlier) {
        // After a failover the address leads to a server whose totals hold work from before the interval.
        boolean otherServer =
                (started != earlier.started && started < earlier.at) || (reset != earlier.reset && reset < earlier.at);
        Map<String, long[]> differences = new LinkedHashMap<>();
        totals.forEach((key, now) -> {
            Totals before = earlier.totals.get(key);
            long[] added = now.counters;
            if (otherServer && now.since < earlier.at) {
                return;
            } else if (before != null && now.continues(before)) {
                added = StatementCounter.ALL.stream()
                        .mapToLong(counter -> growth(counter, counter.in(now.counters) - counter.in(before.counters)))
                        .toArray();
            }
            if (LongStream.of(added).anyMatch(value -> value != 0)) {
                differences.put(key, added);
            }
        });
        return differences;
    }

    private static long growth(StatementCounter counter, long difference) {
        boolean timer = counter == StatementCounter.DURATION_US || counter == StatementCounter.LOCK_TIME_US;
        return Math.max(0, timer && difference < -TIMER_WRAP_MICROS / 2 ? difference + TIMER_WRAP_MICROS : difference);
    }
}
