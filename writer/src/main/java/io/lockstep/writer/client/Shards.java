package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.ShardSettings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.sql.Sql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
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
    private record Member(int number, long weight, String host, String port, boolean isInitiator) {}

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

    ClickHouse initiator() {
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
        boolean changed = !members().equals(members);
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
        members = members();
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
        long from = 0;
        for (Member member : members) {
            String name = "shard " + member.number() + " (" + member.host() + ":" + member.port() + ")";
            ClickHouse server = member.isInitiator() ? initiator : initiator.connect(address(member, name));
            connected.add(new Shard(name, server, new Slots(from, from + member.weight(), total)));
            from += member.weight();
        }
        requireState();
        requireSettings();
    }

    private List<Member> members() {
        return initiator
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
    private ClickHouseSettings address(Member member, String name) {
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
            return settings.at(
                    host,
                    Integer.parseInt(initiator.value("SELECT getServerPort('" + port + "') FROM cluster("
                            + literal(cluster()) + ", system.one) WHERE _shard_num = " + member.number())));
        } catch (StatementRejected unknown) {
            throw new Problem.Refusal(
                    "Cannot ask " + name + " of the cluster '" + cluster() + "' for its " + port + ". Remove the cause,"
                            + " or give its address in clickhouse.sharded.addresses. " + unknown.getMessage(),
                    unknown);
        }
    }

    /**
     * The initiator passes on only the settings that differ from its own profile's. For the others, a shard goes by the
     * profile of the user that the cluster logs in as.
     */
    private void requireSettings() {
        String required = "name IN " + list(PinnedSettings.required());
        String pair = "concat(name, '=', value)";
        String wanted = list(initiator.column("SELECT " + pair + " FROM system.settings WHERE " + required));
        Map<Integer, String> others = new HashMap<>();
        initiator
                .rows("SELECT _shard_num, arrayStringConcat(groupArrayIf(name, changed AND " + required + " AND "
                        + pair + " NOT IN " + wanted + "), ', ') FROM cluster(" + literal(cluster())
                        + ", system.settings) GROUP BY _shard_num")
                .forEach(row -> others.put(Integer.valueOf(row.get(0)), row.get(1)));
        for (int i = 0; i < members.size(); i++) {
            String names = others.getOrDefault(members.get(i).number(), "a limit on results");
            if (!names.isEmpty()) {
                throw new Problem.Refusal("The cluster '" + cluster() + "' logs in to "
                        + connected.get(i).name()
                        + " as a user whose profile sets " + names + ", which could make Lockstep's reads or writes"
                        + " wrong. Remove that from the profile, or define a cluster with another user.");
            }
        }
    }

    private static String list(Collection<String> texts) {
        return texts.stream().map(Sql::literal).collect(joining(", ", "(", ")"));
    }

    /** With a second state, two leaders could write to the same local tables. */
    private void requireState() {
        String exists = "EXISTS TABLE " + quote(new TableId(settings.stateDatabase(), "state"));
        if (initiator.value(exists).equals("0")) {
            for (Shard shard : connected) {
                if (shard.server().value(exists).equals("1")) {
                    throw new Problem.Refusal(
                            "Lockstep's state is on " + shard.name() + ", and not on ClickHouse at " + settings
                                    + ". Set clickhouse.server.url to that one server, and not to a load balancer. If that state is other pipelines', set clickhouse.state.database.");
                }
            }
        }
    }
}
