package io.lockstep.writer.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Notices that ClickHouse has restarted, and so may have been restored. Safe from any thread. */
public final class RestartDetector {
    /** No server is stopped, restored and started in less. */
    private static final long MIN_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();

    /** Over a slow link the check would otherwise take as long as the work that it guards. */
    private static final int ROUND_TRIPS_PER_INTERVAL = 4;

    private static final long MAX_INTERVAL_NANOS = Duration.ofSeconds(5).toNanos();

    private final ClickHouse clickHouse;
    private long tookNanos;
    /** By server, a moment by which it had started. */
    private final Map<String, Long> startedBy = new HashMap<>();

    private long answeredAt = System.nanoTime() - MIN_INTERVAL_NANOS;

    public RestartDetector(ClickHouse clickHouse) {
        this.clickHouse = clickHouse;
    }

    /** Whether it has restarted since the first call. Asks ClickHouse unless it has just done so. */
    public synchronized boolean restarted() {
        long askedAt = System.nanoTime();
        long interval = Math.min(MAX_INTERVAL_NANOS, ROUND_TRIPS_PER_INTERVAL * tookNanos);
        if (askedAt - answeredAt < Math.max(MIN_INTERVAL_NANOS, interval)) {
            return false;
        }
        List<String> row = clickHouse.rows("SELECT hostName(), uptime()").get(0);
        long now = System.nanoTime();
        long up = TimeUnit.SECONDS.toNanos(Long.parseLong(row.get(1)));
        Long before = startedBy.put(row.get(0), now - up);
        // The uptime is in whole seconds, and the two clocks may drift.
        long tolerance = TimeUnit.SECONDS.toNanos(1) + (now - answeredAt) / 1000 + MIN_INTERVAL_NANOS;
        if (before != null && askedAt - up - before > tolerance) {
            startedBy.put(row.get(0), before);
            return true;
        }
        answeredAt = now;
        tookNanos = now - askedAt;
        return false;
    }
}
