package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.ShardSettings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The shards of the configured cluster, as they were when they were first asked for, each with a connection. Rows and
 * queries go through the initiator, which is the configured server. Only DDL and checks go to the shards themselves.
 */
public final class Shards {
    /** No hurry: meanwhile the local tables refuse each row that is not theirs. */
    private static final long CONFIRMED_NANOS = Duration.ofSeconds(2).toNanos();

    private final ClickHouse initiator;
    private final ClickHouseSettings settings;
    private final ShardSettings configured;
    private final List<Shard> connected = new ArrayList<>();
    private List<Member> members = List.of();
    private long confirmedAt = System.nanoTime();

    /** One shard. {@code name} says which, for a message. */
    public record Shard(String name, ClickHouse server, Slots slots) {}

    /** A row of {@code system.clusters}. */
    private record Member(int number, long weight, String host, String port, boolean isLocal) {
        String name() {
            return "shard " + number + " (" + host + ":" + port + ")";
        }
    }

    Shards(ClickHouse initiator, ClickHouseSettings settings, ShardSettings configured) {
        this.initiator = initiator;
        this.settings = settings;
        this.configured = configured;
    }

    /** Holds the local tables. */
    public static String database(ClickHouseSettings settings) {
        return settings.stateDatabase() + "_local";
    }

    public String cluster() {
        return configured.cluster();
    }

    /** Throws a refusal if Lockstep cannot write to such a cluster. */
    public synchronized List<Shard> all() {
        if (connected.isEmpty()) {
            try {
                connect();
            } catch (RuntimeException failure) {
                close();
                throw failure;
            }
        }
        return List.copyOf(connected);
    }

    public ClickHouse initiator() {
        return initiator;
    }

    ClickHouseSettings settings() {
        return settings;
    }

    /** Whether ClickHouse defines the cluster otherwise by now. */
    synchronized boolean changed() {
        if (connected.isEmpty() || System.nanoTime() - confirmedAt < CONFIRMED_NANOS) {
            return false;
        }
        boolean changed = !members(initiator).equals(members);
        confirmedAt = changed ? confirmedAt : System.nanoTime();
        return changed;
    }

    synchronized void close() {
        connected.stream()
                .map(Shard::server)
                .filter(Predicate.not(initiator::equals))
                .forEach(ClickHouse::close);
        connected.clear();
    }

    private void connect() {
        members = members(initiator);
        long total = members.stream().mapToLong(Member::weight).sum();
        if (total == 0) {
            throw new Problem.Refusal("ClickHouse at " + settings + " has no cluster '" + cluster()
                    + "' with a shard that takes rows. Set clickhouse.sharded.cluster to a name in system.clusters.");
        }
        if (members.stream().map(Member::number).distinct().count() < members.size()) {
            throw new Problem.Refusal("A shard of the cluster '" + cluster() + "' has several replicas, and Lockstep"
                    + " does not replicate sharded tables. Name a cluster with one server for each shard, or"
                    + " replicate a single shard with clickhouse.cluster.");
        }
        ClusterCheck check = new ClusterCheck(initiator, settings, cluster());
        check.requireSafeProfiles(members.stream().map(Member::name).toList());
        long from = 0;
        for (Member member : members) {
            ClickHouse server = member.isLocal() ? initiator : initiator.connect(address(member, check));
            connected.add(new Shard(member.name(), server, new Slots(from, from + member.weight(), total)));
            from += member.weight();
        }
        check.requireRightAddresses(connected);
        requireAlike();
        check.requireState(connected);
    }

    /**
     * A query on a shard reads the servers that this shard lists, so with another list it would miss rows. It is an
     * outage, since a new configuration reaches the servers one by one.
     */
    private void requireAlike() {
        for (int i = 0; i < connected.size(); i++) {
            List<Member> own = members(connected.get(i).server());
            int number = members.get(i).number();
            if (!weights(own).equals(weights(members))
                    || own.stream().anyMatch(member -> member.isLocal() && member.number() != number)) {
                throw new Problem.Outage(
                        "ClickHouse's " + connected.get(i).name() + " does not define the cluster '" + cluster()
                                + "' as ClickHouse at " + settings + " does, so a query there could miss rows. Give"
                                + " every server the same shards, in the same order and with the same weights.",
                        null);
            }
        }
    }

    private static List<Long> weights(List<Member> members) {
        return members.stream().map(Member::weight).toList();
    }

    private List<Member> members(ClickHouse server) {
        return server
                .rows("SELECT shard_num, shard_weight, host_name, port, is_local FROM system.clusters WHERE cluster = "
                        + literal(cluster()) + " ORDER BY shard_num, replica_num")
                .stream()
                .map(row -> new Member(
                        Integer.parseInt(row.get(0)),
                        Long.parseLong(row.get(1)),
                        row.get(2),
                        row.get(3),
                        row.get(4).equals("1")))
                .toList();
    }

    /** The cluster has only the port of ClickHouse's own protocol, so the shard is asked for the other. */
    private ClickHouseSettings address(Member member, ClusterCheck check) {
        Map<String, SourceSettings.Address> given = configured.addresses();
        SourceSettings.Address address =
                given.getOrDefault(member.host() + ":" + member.port(), given.get(member.host()));
        if (address != null) {
            return settings.at(address.host(), address.port());
        }
        String port = settings.tls() ? "https_port" : "http_port";
        // A loopback address means the initiator's machine, not Lockstep's.
        String host = member.host().matches("localhost|127\\.[\\d.]+|::1") ? settings.host() : member.host();
        try {
            String ports = check.onEach("SELECT getServerPort('" + port + "') AS port");
            return settings.at(
                    host,
                    Integer.parseInt(
                            initiator.value("SELECT port FROM " + ports + " WHERE _shard_num = " + member.number())));
        } catch (StatementRejected unknown) {
            throw new Problem.Refusal(
                    "Cannot ask " + member.name() + " of the cluster '" + cluster() + "' for its " + port
                            + ". Remove the cause," + " or give its address in clickhouse.sharded.addresses. "
                            + unknown.getMessage(),
                    unknown);
        }
    }
}
