package io.lockstep.source.mysql;

import io.lockstep.config.SourceSettings;
import java.util.List;
import java.util.OptionalLong;

/** A server's place in its cluster, at one moment. */
record Role(boolean readOnly, List<Channel> channels) {
    private static final int SECONDS_BEHIND = 32;
    private static final int SOURCE_UUID = 40;

    /** A source that the server replicates from. */
    record Channel(String source, boolean caughtUp) {}

    static Role read(Server server, ServerFacts facts) {
        return new Role(
                server.value("SELECT @@global.read_only").equals("1"),
                server.rows(facts.number() >= 80022 ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS").stream()
                        .map(row -> new Channel(
                                row.get(SOURCE_UUID), row.get(SECONDS_BEHIND).equals("0")))
                        .toList());
    }

    /** A server that was promoted has its predecessor's GTIDs and its own. A replica that takes writes comes last. */
    static OptionalLong rank(SourceSettings host) {
        try (Server server = new Server(host)) {
            Role role = read(server, ServerFacts.read(server));
            Gtids executed = Gtids.parse(server.value("SELECT @@global.gtid_executed"));
            long standing = role.channels.isEmpty() ? 1 + ((long) executed.origins() << 48) + executed.size() : 0;
            return role.readOnly ? OptionalLong.empty() : OptionalLong.of(standing);
        }
    }

    /** Whether it may yet get transactions that it lacks. */
    boolean mayCatchUp() {
        return readOnly && (channels.isEmpty() || !channels.stream().allMatch(Channel::caughtUp));
    }
}
