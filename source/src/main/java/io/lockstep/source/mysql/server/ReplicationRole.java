package io.lockstep.source.mysql.server;

import io.lockstep.config.SourceSettings;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.mysql.connection.MySqlConnections;
import java.util.List;
import java.util.OptionalLong;

/** Whether a server is read-only, and which servers it replicates from, at one moment. */
public record ReplicationRole(boolean readOnly, List<Channel> channels) {
    private static final int RECEIVER_RUNNING = 10;
    private static final int SECONDS_BEHIND = 32;
    private static final int SOURCE_UUID = 40;

    /** A source that the server replicates from. */
    record Channel(String source, boolean running, boolean caughtUp) {}

    public static ReplicationRole read(MySqlConnections server, ServerVariables variables) {
        return new ReplicationRole(
                server.value("SELECT @@global.read_only").equals("1"),
                server.rows(variables.version() >= 80022 ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS").stream()
                        .map(row -> new Channel(
                                row.get(SOURCE_UUID),
                                !row.get(RECEIVER_RUNNING).equals("No"),
                                row.get(SECONDS_BEHIND).equals("0")))
                        .toList());
    }

    /**
     * See {@link PrimaryFinder#rank}. A promoted server has its predecessor's GTIDs and its own. A replica that takes
     * writes comes last.
     */
    public static OptionalLong rank(SourceSettings host) {
        try (MySqlConnections server = new MySqlConnections(host)) {
            ReplicationRole role = read(server, ServerVariables.read(server));
            Gtids executed = Gtids.parse(server.value("SELECT @@global.gtid_executed"));
            long rank = role.channels.stream().anyMatch(Channel::running)
                    ? 0
                    : PrimaryFinder.rank(1 + executed.origins(), executed.size());
            return role.readOnly ? OptionalLong.empty() : OptionalLong.of(rank);
        }
    }

    /** Whether it may yet get transactions that it lacks. */
    boolean mayCatchUp() {
        return readOnly && (channels.isEmpty() || !channels.stream().allMatch(Channel::caughtUp));
    }
}
