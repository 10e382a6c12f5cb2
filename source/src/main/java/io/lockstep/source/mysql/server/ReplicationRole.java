package io.lockstep.source.mysql.server;

import io.lockstep.config.SourceSettings;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.mysql.connection.MySqlConnections;
import java.util.List;
import java.util.OptionalLong;

/** Whether a server is read-only, and which servers it replicates from, at one moment. */
public record ReplicationRole(boolean readOnly, List<Channel> channels) {

    /** A source that the server replicates from. */
    public record Channel(String source, boolean running, boolean caughtUp) {}

    static ReplicationRole read(MySqlConnections server, ServerDialect dialect) {
        return new ReplicationRole(!server.value("SELECT @@global.read_only").matches("0|OFF"), dialect.channels());
    }

    /** See {@link PrimaryFinder#rank}. A replica that takes writes comes last. */
    public static OptionalLong rank(SourceSettings host) {
        try (MySqlConnections server = new MySqlConnections(host)) {
            ServerDialect dialect = ServerDialect.of(server, ServerVariables.read(server));
            ReplicationRole role = read(server, dialect);
            long rank = role.channels.stream().anyMatch(Channel::running) ? 0 : dialect.rank();
            return role.readOnly ? OptionalLong.empty() : OptionalLong.of(rank);
        }
    }

    /** Whether it may yet get transactions that it lacks. */
    boolean mayCatchUp() {
        return readOnly && (channels.isEmpty() || !channels.stream().allMatch(Channel::caughtUp));
    }
}
