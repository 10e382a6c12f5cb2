package io.lockstep.source.mysql;

import io.lockstep.config.SourceSettings;
import io.lockstep.source.common.Primary;
import java.util.List;
import java.util.OptionalLong;

/** A server's place in its cluster, at one moment. */
record Role(boolean readOnly, List<Channel> channels) {
    private static final int RECEIVER_RUNNING = 10;
    private static final int SECONDS_BEHIND = 32;
    private static final int SOURCE_UUID = 40;

    /** A source that the server replicates from. */
    record Channel(String source, boolean running, boolean caughtUp) {}

    static Role read(Server server, ServerFacts facts) {
        return new Role(
                server.value("SELECT @@global.read_only").equals("1"),
                server.rows(facts.number() >= 80022 ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS").stream()
                        .map(row -> new Channel(
                                row.get(SOURCE_UUID),
                                !row.get(RECEIVER_RUNNING).equals("No"),
                                row.get(SECONDS_BEHIND).equals("0")))
                        .toList());
    }

    /** A server that was promoted has its predecessor's GTIDs and its own. A replica that takes writes comes last. */
    static OptionalLong rank(SourceSettings host) {
        try (Server server = new Server(host)) {
            Role role = read(server, ServerFacts.read(server));
            Gtids executed = Gtids.parse(server.value("SELECT @@global.gtid_executed"));
            long standing = role.channels.stream().anyMatch(Channel::running)
                    ? 0
                    : Primary.rank(1 + executed.origins(), executed.size());
            return role.readOnly ? OptionalLong.empty() : OptionalLong.of(standing);
        }
    }

    /** Whether it may yet get transactions that it lacks. */
    boolean mayCatchUp() {
        return readOnly && (channels.isEmpty() || !channels.stream().allMatch(Channel::caughtUp));
    }
}
