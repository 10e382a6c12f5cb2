package io.lockstep.writer.client;

import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.sql.Sql;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The servers behind ClickHouse's address.
 *
 * @param cluster the name under which all of them are reached; null for a single server
 * @param cloud whether they share their storage, as in ClickHouse Cloud
 */
record ReplicaSet(@Nullable String cluster, boolean cloud) {
    private static final Duration WRITING_WAIT = Duration.ofSeconds(10);

    ReplicaSet {
        cluster = cluster == null && cloud ? "default" : cluster;
    }

    /** In Cloud an insert is in shared storage and in Keeper by the time it is acknowledged. */
    boolean needsQuorum() {
        return cluster != null && !cloud;
    }

    /** Counts the running queries that meet a condition, on whichever replica a load balancer gave them to. */
    String countQueries(String condition) {
        String where = " WHERE " + condition;
        return cluster == null
                ? "SELECT count() FROM system.processes" + where
                : "SELECT count() FROM clusterAllReplicas(" + Sql.literal(cluster) + ", system.processes)" + where
                        + " SETTINGS skip_unavailable_shards = 1";
    }

    /** An insert that is writing gets time to end, since its table may have its rows while a materialized view does not. */
    void end(String condition, ClickHouse clickHouse) {
        long deadline = System.nanoTime() + WRITING_WAIT.toNanos();
        while (!clickHouse
                        .value(countQueries(condition + " AND written_rows > 0"))
                        .equals("0")
                && System.nanoTime() - deadline < 0) {
            Threads.sleep(Duration.ofMillis(50));
        }
        clickHouse.execute(kill(condition));
    }

    /** KILL is local unless it is sent to the cluster. A replica that is down runs nothing, and is not waited for. */
    String kill(String condition) {
        return cluster == null
                ? "KILL QUERY WHERE " + condition + " SYNC"
                : "KILL QUERY ON CLUSTER " + Sql.identifier(cluster) + " WHERE " + condition
                        + " SYNC SETTINGS distributed_ddl_output_mode = 'throw_only_active'";
    }
}
