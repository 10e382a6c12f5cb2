package io.lockstep.source.mysql.stream;

import static java.util.Objects.requireNonNullElse;

import io.lockstep.source.mysql.schema.MySqlState;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.Gtids;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.Map;

/**
 * By default, MariaDB does not log what it applies as a replica. So if a primary is demoted and promoted again between
 * two change streams, its log goes on from the position and yet lacks changes.
 */
final class UnloggedReplication {
    private static final String KEY = "applied";

    /** What a server had applied when a stream began. Saved as JSON in the source state. */
    record AppliedBy(String server, String gtids) {}

    private UnloggedReplication() {}

    static void remember(MySqlInstance mysql, MySqlState state) {
        if (mysql.variables().isMariaDb() && !mysql.variables().logsApplied()) {
            state.write(
                    KEY,
                    new AppliedBy(
                            mysql.variables().uuid(),
                            mysql.dialect().appliedFromOthers().toString()));
        } else {
            state.erase(KEY);
        }
    }

    /** Whether the server that the last stream read has applied more since, and may not have logged it. */
    static boolean happened(MySqlInstance mysql, Map<String, String> saved, BinlogPosition position) {
        return new MySqlState(saved)
                .read(KEY, AppliedBy.class)
                .filter(earlier -> earlier.server().equals(mysql.variables().uuid()))
                .map(earlier -> Gtids.parse(earlier.gtids()).with(requireNonNullElse(position.gtids(), Gtids.NONE)))
                .filter(known -> !known.contains(mysql.dialect().appliedFromOthers()))
                .isPresent();
    }
}
