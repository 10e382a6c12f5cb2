package io.lockstep.writer.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Notices that ClickHouse or a shard has restarted, and so may have been restored, or that the shards are others. Safe from any thread. */
public final class RestartDetector {
    /** No server is stopped, restored and started in less. */
    private static final long MIN_INTERVAL_NANOS = Duration.ofMillis(500).toNanos();

    /** Over a slow link the check would otherwise take as long as the work that it guards. */
    private static final int ROUND_TRIPS_PER_INTERVAL = 4;

    private static final long MAX_INTERVAL_NANOS = Duration.ofSeconds(5).toNanos();

    private final ClickHouse clickHouse;
    private long tookNanos;
    /** By connection and host, a moment by which it had started. */
    private final Map<List<Object>, Long> startedBy = new HashMap<>();

    private long answeredAt = System.nanoTime() - MIN_INTERVAL_NANOS;

    public RestartDetector(ClickHouse clickHouse) {
        this.clickHouse = clickHouse;
    }

    /** What has happened since the first call, if anything. Asks ClickHouse unless it has just done so. */
    public synchronized Optional<String> change() {
        long askedAt = System.nanoTime();
        long interval = Math.min(MAX_INTERVAL_NANOS, ROUND_TRIPS_PER_INTERVAL * tookNanos);
        if (askedAt - answeredAt < Math.max(MIN_INTERVAL_NANOS, interval)) {
            return Optional.empty();
        }
        // First, since a shard that has left may never answer again.
        if (clickHouse.shards().filter(Shards::changed).isPresent()) {
            return Optional.of("ClickHouse's shards have changed.");
        }
        if (clickHouse.servers().stream().anyMatch(this::restarted)) {
            return Optional.of("ClickHouse has restarted.");
        }
        answeredAt = System.nanoTime();
        tookNanos = answeredAt - askedAt;
        return Optional.empty();
    }

    private boolean restarted(ClickHouse server) {
        long askedAt = System.nanoTime();
        List<String> row = server.rows("SELECT hostName(), uptime()").get(0);
        long now = System.nanoTime();
        long up = TimeUnit.SECONDS.toNanos(Long.parseLong(row.get(1)));
        List<Object> which = List.of(server, row.get(0));
        Long before = startedBy.get(which);
        // The uptime is in whole seconds, and the two clocks may drift.
        long tolerance = TimeUnit.SECONDS.toNanos(1) + (now - answeredAt) / 1000 + MIN_INTERVAL_NANOS;
        if (before != null && askedAt - up - before > tolerance) {
            return true;
        }
        startedBy.put(which, now - up);
        return false;
    }
}
