package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.sql.Sql;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Refuses a cluster through which reads or writes could go wrong. Its lists are in the order of the shards. */
record ClusterCheck(ClickHouse initiator, ClickHouseSettings settings, String cluster) {
    private static final String IDENTITY = "SELECT concat(hostName(), ':', toString(tcpPort())) AS identity";

    /** The table of a query's results on all shards. A system table in its place would need a grant of its own. */
    String onEach(String query) {
        return "cluster(" + literal(cluster) + ", view(" + query + "))";
    }

    /**
     * The initiator passes on only the settings that differ from its own profile's. For the others, a shard goes by the
     * profile of the user that the cluster logs in as.
     */
    void requireSafeProfiles(List<String> shards) {
        String pairs = "SELECT name, changed, concat(name, '=', value) AS pair FROM system.settings WHERE name IN "
                + list(PinnedSettings.required());
        String wanted = list(initiator.column("SELECT pair FROM (" + pairs + ")"));
        Map<Integer, String> others;
        try {
            others = byShard("SELECT arrayStringConcat(groupArrayIf(name, changed AND pair NOT IN " + wanted
                    + "), ', ') AS names FROM (" + pairs + ")");
        } catch (StatementRejected rejected) {
            throw new Problem.Refusal(
                    "The cluster '" + cluster + "' logs in to a shard as a user whose profile sets something that"
                            + " makes queries fail. Remove that from the profile, or define a cluster with another"
                            + " user. " + rejected.getMessage(),
                    rejected);
        }
        for (int i = 0; i < shards.size(); i++) {
            String names = others.getOrDefault(i, "a limit on results");
            if (!names.isEmpty()) {
                throw new Problem.Refusal("The cluster '" + cluster + "' logs in to " + shards.get(i)
                        + " as a user whose profile sets " + names + ", which could make Lockstep's reads or writes"
                        + " wrong. Remove that from the profile, or define a cluster with another user.");
            }
        }
    }

    /** Rows reach a shard through the initiator, and DDL by an address of its own. Both must lead to one server. */
    void requireRightAddresses(List<Shards.Shard> shards) {
        Map<Integer, String> identities = byShard(IDENTITY);
        for (int i = 0; i < shards.size(); i++) {
            String reached = shards.get(i).server().value(IDENTITY);
            if (!reached.equals(identities.get(i))) {
                throw new Problem.Refusal("The address of " + shards.get(i).name() + " leads to another server: to "
                        + reached + ", and not to " + identities.get(i)
                        + ". Give the right one in clickhouse.sharded.addresses.");
            }
        }
    }

    /** With a second state, two leaders could write to the same local tables. */
    void requireState(List<Shards.Shard> shards) {
        String exists = "EXISTS TABLE " + quote(new TableId(settings.stateDatabase(), "state"));
        if (initiator.value(exists).equals("0")) {
            for (Shards.Shard shard : shards) {
                if (shard.server().value(exists).equals("1")) {
                    throw new Problem.Refusal("Lockstep's state is on " + shard.name() + ", and not on ClickHouse at "
                            + settings + ". Set clickhouse.server.url to that one server, and not to a load balancer."
                            + " If that state is other pipelines', set clickhouse.state.database.");
                }
            }
        }
    }

    /** The one value that a query gives on each shard, by the shard's index. */
    private Map<Integer, String> byShard(String query) {
        Map<Integer, String> values = new HashMap<>();
        initiator
                .rows("SELECT _shard_num - 1, * FROM " + onEach(query))
                .forEach(row -> values.put(Integer.valueOf(row.get(0)), row.get(1)));
        return values;
    }

    private static String list(Collection<String> texts) {
        return texts.stream().map(Sql::literal).collect(joining(", ", "(", ")"));
    }
}
