package io.lockstep.testkit;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes a ClickHouse server the first of two shards, and owns the second. Both know the clusters {@code two},
 * {@code weighted}, {@code retiring} with no weight on the second, {@code cutting} with {@link #LIMITED} as its user,
 * {@code one} with the first server alone, and {@code replicas} with both in one shard. In {@code unlike}, the second
 * server knows only itself. The servers must be native ones, since they reach each other on loopback.
 */
public final class TwoShards implements AutoCloseable {
    /** A user like {@link ClickHouseServer#LIMITED}, with the documented grants for shards too. */
    public static final String LIMITED = "limited_shards";

    /** What a user of Distributed tables sets. */
    static final String SETTINGS =
            "&distributed_foreground_insert=1&distributed_product_mode=global&prefer_global_in_and_join=1";

    private static final String USERS = """
            <clickhouse><users><limited_shards><password>%s</password><profile>cutting</profile>%s%s
            <query>GRANT SELECT, INSERT, ALTER TABLE, CREATE DATABASE, CREATE TABLE, DROP TABLE, TRUNCATE, OPTIMIZE ON lockstep_local.*</query>
            <query>GRANT SELECT ON system.clusters</query><query>GRANT TABLE ENGINE ON Distributed</query>
            <query>GRANT REMOTE, KILL QUERY ON *.*</query>
            </grants></limited_shards></users></clickhouse>""";
    private static final String CONFIG = """
            <clickhouse><tcp_port>%1$d</tcp_port><remote_servers>
              <two><shard>%4$s</shard><shard>%5$s</shard></two>
              <weighted><shard>%2$s</shard><shard><weight>3</weight>%3$s</shard></weighted>
              <retiring><shard>%2$s</shard><shard><weight>0</weight>%3$s</shard></retiring>
              <cutting><shard>%2$s</shard><shard>%6$s</shard></cutting>
              <one><shard>%2$s</shard></one>
              <unlike>%7$s</unlike>
              <replicas><shard>%2$s%3$s</shard></replicas>
            </remote_servers></clickhouse>""";
    private static final String LOGIN = "<user>" + LIMITED + "</user><password>" + TestServer.PASSWORD + "</password>";
    private static final Pattern ON_PARTS = Pattern.compile(
            "(ALTER TABLE|OPTIMIZE TABLE|TRUNCATE TABLE|DELETE FROM|SYSTEM \\w+ MERGES) (\\w+\\.\\w+)(.*)");

    private final List<Integer> ports = List.of(Ports.free(), Ports.free());
    private final List<GentleRelay> relays =
            ports.stream().map(GentleRelay::new).toList();
    private final List<ClickHouseServer> servers;
    private boolean swapped;

    public TwoShards(ClickHouseServer first) {
        servers = List.of(first, ClickHouseServer.start());
        define();
    }

    public List<ClickHouseServer> servers() {
        return servers;
    }

    public ClickHouseServer second() {
        return servers.get(1);
    }

    /** The second server as the first one names it. */
    public String secondMember() {
        return Ports.LOOPBACK + ":" + relays.get(1).port();
    }

    /** Reverses the order of the shards of {@code two}, which restarts both servers. */
    public void swap() {
        swapped = !swapped;
        define();
    }

    /** The local table behind {@code database.table}; empty if that is no Distributed table. */
    public String local(String table) {
        return servers.get(0)
                .sql("SELECT extract(engine_full, 'lockstep_local.{4}(\\\\w+)')"
                        + " FROM system.tables WHERE database || '.' || name = '" + table + "'")
                .replaceFirst("^(?=.)", "lockstep_local.");
    }

    /** Runs a user's statement: on each local table if it needs a table's parts, and else on the first server. */
    public void sql(String statement) {
        Matcher parts = ON_PARTS.matcher(statement);
        String local = parts.matches() ? local(parts.group(2)) : "";
        if (local.isEmpty()) {
            servers.get(0).sql(statement);
        } else {
            servers.forEach(server -> server.sql(parts.group(1) + " " + local + parts.group(3)));
        }
    }

    /** Leaves the second server running and empty. */
    public void reset() {
        if (!second().serverHost.isRunning()) {
            second().restart();
        }
        if (swapped) {
            swap();
        }
        second().reset();
    }

    @Override
    public void close() {
        relays.forEach(GentleRelay::close);
        second().close();
    }

    private void define() {
        for (int i = 0; i < servers.size(); i++) {
            List<String> members = List.of(member(0, i), member(1, i));
            String config = CONFIG.formatted(
                    ports.get(i),
                    members.get(0),
                    members.get(1),
                    members.get(swapped ? 1 : 0),
                    members.get(swapped ? 0 : 1),
                    members.get(1).replace("</port>", "</port>" + LOGIN),
                    members.stream().skip(i).collect(joining("</shard><shard>", "<shard>", "</shard>")));
            servers.get(i).join(config, USERS);
        }
        servers.parallelStream().forEach(ClickHouseServer::restart);
    }

    /** A server knows itself by its own port. */
    private String member(int server, int seenFrom) {
        int port = server == seenFrom ? ports.get(server) : relays.get(server).port();
        return "<replica><host>" + Ports.LOOPBACK + "</host><port>" + port + "</port></replica>";
    }
}
