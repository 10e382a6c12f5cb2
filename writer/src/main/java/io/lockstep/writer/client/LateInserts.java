package io.lockstep.writer.client;

import io.lockstep.model.TableId;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.StatementHead;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps an abandoned insert from landing after its table was emptied, or in another table that has taken the name.
 *
 * <p>Such an insert may still be in a proxy or a socket, where no KILL reaches it. So each insert has its send time,
 * and while one may be on its way, a table first gets a constraint that refuses all that were sent before.
 */
public final class LateInserts {
    public static final String CONSTRAINT = "lockstep_no_late_inserts";
    static final String SETTING = "log_comment";

    private static final String PREFIX = "lockstep ";
    /** TCP itself gives up after a quarter of this. */
    private static final Duration LONGEST_DELAY = Duration.ofHours(1);

    private final long serverMicros;
    private final long startNanos = System.nanoTime();
    private final AtomicLong lastMicros = new AtomicLong();
    private volatile long expectedUntil = startNanos;

    /** ClickHouse's clock is the one that all leaders of a pipeline share. */
    LateInserts(long serverMicros) {
        this.serverMicros = serverMicros;
    }

    /** The value of {@link #SETTING} for a request that is sent now. Each sorts after the last. */
    String sentAt() {
        long now = serverMicros + (System.nanoTime() - startNanos) / 1000;
        return PREFIX + lastMicros.updateAndGet(last -> Math.max(last + 1, now));
    }

    void expect() {
        expectedUntil = System.nanoTime() + LONGEST_DELAY.toNanos();
    }

    boolean expected() {
        return System.nanoTime() - expectedUntil < 0;
    }

    /** Adds the constraint wherever this statement needs it first. Returns the statement to send. */
    StatementHead guard(StatementHead head, ClickHouse clickHouse) {
        if (!expected()) {
            return head;
        }
        if (head.removesOrRenames()) {
            head.tables().forEach(table -> refuseEarlierInserts(table, head.onCluster(), clickHouse));
        }
        return head.withElement(constraint());
    }

    /** An insert that began before the constraint does not see it, but is running by then. */
    void refuseEarlierInserts(TableId table, String onCluster, ClickHouse clickHouse) {
        String where = Sql.isTable(table) + " AND (endsWith(engine, 'MergeTree') OR " + DistributedTable.IS_ONE + ")";
        if (clickHouse.hasRows("SELECT 1 FROM system.tables WHERE " + where)) {
            clickHouse.execute("ALTER TABLE " + Sql.quote(table) + onCluster + " DROP CONSTRAINT IF EXISTS "
                    + CONSTRAINT + ", ADD " + constraint());
            clickHouse.kill("startsWith(query, " + Sql.literal("INSERT INTO " + Sql.quote(table)) + ")");
            // A shard may outlast the initiator's part of an insert.
            LocalTable.of(clickHouse, table).stream()
                    .filter(local -> !local.name().equals(table))
                    .forEach(local -> local.server()
                            .kill("query_kind = 'Insert' AND position(query, "
                                    + Sql.literal(local.name().name()) + ") > 0"));
        }
    }

    private String constraint() {
        return "CONSTRAINT " + CONSTRAINT + " CHECK getSetting('" + SETTING + "') NOT BETWEEN '" + PREFIX + "0' AND '"
                + sentAt() + "'";
    }
}
