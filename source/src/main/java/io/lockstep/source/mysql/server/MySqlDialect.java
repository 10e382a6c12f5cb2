package io.lockstep.source.mysql.server;

import io.lockstep.model.Problem;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.server.BinlogPosition.BinlogFile;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** MySQL, whose servers have UUIDs, and which keeps the set of all GTIDs that it has executed. */
record MySqlDialect(MySqlConnections server, ServerVariables variables) implements ServerDialect {
    private static final int RECEIVER_RUNNING = 10;
    private static final int SECONDS_BEHIND = 32;
    private static final int SOURCE_UUID = 40;

    /** An idle or background thread may go on showing the state of its last commit. */
    private static final String COMMITTING = """
            SELECT CONCAT(THREAD_ID, ':', IFNULL(MAX(EVENT_ID), 0))
            FROM performance_schema.threads LEFT JOIN performance_schema.events_statements_current USING (THREAD_ID)
            WHERE TYPE = 'FOREGROUND' AND PROCESSLIST_COMMAND NOT IN ('Sleep', 'Daemon')
                AND (PROCESSLIST_STATE = 'waiting for handler commit' OR LEFT(PROCESSLIST_INFO, 9) = 'XA COMMIT'
                    OR PROCESSLIST_STATE LIKE 'Waiting for semi-sync ACK%')
            GROUP BY THREAD_ID""";

    @Override
    public BinlogPosition end() {
        List<String> status = server.rows(variables.logStatusQuery()).get(0);
        return new BinlogPosition(
                BinlogFile.of(variables.uuid(), status.get(0)),
                Long.parseLong(status.get(1)),
                variables.hasGtids() ? Gtids.parse(status.get(4)) : null,
                "");
    }

    @Override
    public boolean awaitExecuted(Gtids gtids) {
        return !gtids.hasDomains()
                && server.value("SELECT WAIT_FOR_EXECUTED_GTID_SET(?, " + CATCH_UP_SECONDS + ")", gtids.toString())
                        .equals("0");
    }

    @Override
    public Gtids executedOf(Gtids gtids) {
        return gtids.common(executed());
    }

    private Gtids executed() {
        return Gtids.parse(server.value("SELECT @@global.gtid_executed"));
    }

    @Override
    public Optional<BinlogPosition> after(Gtids gtids) {
        return gtids.contains(Gtids.parse(server.value("SELECT @@global.gtid_purged")))
                ? Optional.of(new BinlogPosition(null, 0, gtids, ""))
                : Optional.empty();
    }

    @Override
    public void awaitCommitted(long place, @Nullable Gtids gtids) {
        if (gtids == null || !variables.hasGtids()) {
            awaitLogged();
        } else {
            CommitPoll.until(server, this::owned, gtid -> gtids.contains(Gtids.parse(gtid)));
        }
    }

    @Override
    public void awaitLogged() {
        if (variables.hasGtids()) {
            // A replica owns its source's GTID from the transaction's start, however long that runs before it is
            // logged.
            Predicate<String> local = gtid -> gtid.startsWith(variables.uuid());
            boolean applying = !owned().stream().allMatch(local);
            CommitPoll.until(server, this::owned, local);
            if (!applying) {
                return;
            }
        }
        if (!variables.isOn("performance_schema")) {
            CommitPoll.briefly();
            return;
        }
        try {
            CommitPoll.until(server, this::committing, thread -> true);
        } catch (Problem.Refusal denied) {
            if (!variables.hasGtids()) {
                throw denied;
            }
            CommitPoll.briefly();
        }
    }

    /** A GTID is owned from before it is logged until its transaction has been committed. */
    private Set<String> owned() {
        return Gtids.parse(server.value("SELECT @@global.gtid_owned").replaceAll("#\\d+", ""))
                .members();
    }

    private Set<String> committing() {
        return server.rows(COMMITTING).stream().map(row -> row.get(0)).collect(Collectors.toCollection(HashSet::new));
    }

    @Override
    public List<ReplicationRole.Channel> channels() {
        return server.rows(variables.version() >= 80022 ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS").stream()
                .map(row -> new ReplicationRole.Channel(
                        row.get(SOURCE_UUID),
                        !row.get(RECEIVER_RUNNING).equals("No"),
                        row.get(SECONDS_BEHIND).equals("0")))
                .toList();
    }

    /** A promoted server has its predecessor's GTIDs and its own. */
    @Override
    public long rank() {
        Gtids executed = executed();
        return PrimaryFinder.rank(1 + executed.origins(), executed.size());
    }

    /** Without GTIDs, only the links between the servers show that they are of one cluster. */
    @Override
    public Set<String> clusterIds() {
        Set<String> ids = new HashSet<>(end().serverUuids());
        channels().forEach(channel -> ids.add(channel.source()));
        server.rows(variables.version() >= 80022 ? "SHOW REPLICAS" : "SHOW SLAVE HOSTS")
                .forEach(replica -> ids.add(replica.get(replica.size() - 1)));
        ids.remove("");
        return ids;
    }

    /** Once GTIDs are on, the position should have them before any failover. */
    @Override
    public void requireUnchanged() {
        if (server.value("SELECT @@global.gtid_mode").equals("ON") != variables.hasGtids()) {
            throw new Problem.Outage("The gtid_mode of " + server + " has been changed.", null);
        }
    }
}
