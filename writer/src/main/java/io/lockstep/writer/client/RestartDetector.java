package io.lockstep.writer.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Notices that ClickHouse has restarted, and so may have been restored. Safe from any thread. */
public final class RestartDetector {
    /** No server is stopped, restored and started in less. */
    private static final long TRUSTED_NANOS = Duration.ofMillis(500).toNanos();

    /** Over a slow link the question would otherwise take as long as the work. */
    private static final int REST_FACTOR = 4;

    private static final long LONGEST_TRUST_NANOS = Duration.ofSeconds(5).toNanos();

    private final ClickHouse clickHouse;
    private long tookNanos;
    /** By server, a moment by which it had started. */
    private final Map<String, Long> startedBy = new HashMap<>();

    private long answeredAt = System.nanoTime() - TRUSTED_NANOS;

    public RestartDetector(ClickHouse clickHouse) {
        this.clickHouse = clickHouse;
    }

    /** Since the first call. It asks ClickHouse unless it has just done so. */
    public synchronized boolean restarted() {
        long askedAt = System.nanoTime();
        if (askedAt - answeredAt < Math.max(TRUSTED_NANOS, Math.min(LONGEST_TRUST_NANOS, REST_FACTOR * tookNanos))) {
            return false;
        }
        List<String> row = clickHouse.rows("SELECT hostName(), uptime()").get(0);
        long now = System.nanoTime();
        long up = TimeUnit.SECONDS.toNanos(Long.parseLong(row.get(1)));
        Long before = startedBy.put(row.get(0), now - up);
        // The uptime is in whole seconds, and the two clocks may drift.
        if (before != null
                && askedAt - up - before > TimeUnit.SECONDS.toNanos(1) + (now - answeredAt) / 1000 + TRUSTED_NANOS) {
            startedBy.put(row.get(0), before);
            return true;
        }
        answeredAt = now;
        tookNanos = now - askedAt;
        return false;
    }
}
