package io.lockstep.writer.client;

import io.lockstep.model.TableId;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.StatementHead;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps an insert that was given up from landing after its table was emptied, or in another that has taken the name.
 *
 * <p>Such an insert may still be in a proxy or a socket, where no KILL reaches it. So each insert says when it was sent,
 * and while one may be on its way, a table first gets a constraint that refuses all that were sent before.
 */
public final class LateInserts {
    public static final String CONSTRAINT = "lockstep_no_late_inserts";
    static final String SETTING = "log_comment";

    private static final String PREFIX = "lockstep ";
    /** TCP itself gives up after a quarter of this. */
    private static final Duration LONGEST_DELAY = Duration.ofHours(1);

    private final long serverMicros;
    private final long begunAt = System.nanoTime();
    private final AtomicLong lastMicros = new AtomicLong();
    private volatile long expectedUntil = begunAt;

    /** ClickHouse's clock is the one that all owners of a pipeline share. */
    LateInserts(long serverMicros) {
        this.serverMicros = serverMicros;
    }

    /** The value of {@link #SETTING} for a request that is sent now. Each sorts after the last. */
    String stamp() {
        long now = serverMicros + (System.nanoTime() - begunAt) / 1000;
        return PREFIX + lastMicros.updateAndGet(last -> Math.max(last + 1, now));
    }

    void expect() {
        expectedUntil = System.nanoTime() + LONGEST_DELAY.toNanos();
    }

    /** Does what must come before this statement, and gives it as it is to be sent. */
    StatementHead guard(StatementHead head, ClickHouse clickHouse) {
        if (System.nanoTime() - expectedUntil >= 0) {
            return head;
        }
        if (head.verb().equals("CREATE") && head.rest().startsWith(ClickHouseDdl.ELEMENTS)) {
            return head.withRest(ClickHouseDdl.ELEMENTS + constraint() + ", "
                    + head.rest().substring(ClickHouseDdl.ELEMENTS.length()));
        }
        if (Set.of("TRUNCATE", "RENAME", "EXCHANGE").contains(head.verb())
                || head.rest().startsWith(" RENAME COLUMN ")
                || head.rest().startsWith(" DROP COLUMN ")
                || head.rest().startsWith(" DELETE ")) {
            head.tables().forEach(table -> shut(table, head.onCluster(), clickHouse));
        }
        return head;
    }

    /** An insert that began before the constraint does not see it, but is running by then. */
    private void shut(TableId table, String onCluster, ClickHouse clickHouse) {
        String exists = "SELECT count() FROM system.tables WHERE " + ReplicaCatalog.is(table)
                + " AND endsWith(engine, 'MergeTree')";
        if (clickHouse.value(exists).equals("1")) {
            clickHouse.execute("ALTER TABLE " + Sql.quote(table) + onCluster + " DROP CONSTRAINT IF EXISTS "
                    + CONSTRAINT + ", ADD " + constraint());
            clickHouse.kill("startsWith(query, " + Sql.literal("INSERT INTO " + Sql.quote(table)) + ")");
        }
    }

    private String constraint() {
        return "CONSTRAINT " + CONSTRAINT + " CHECK getSetting('" + SETTING + "') NOT BETWEEN '" + PREFIX + "0' AND '"
                + stamp() + "'";
    }
}
