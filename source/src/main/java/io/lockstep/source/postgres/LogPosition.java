package io.lockstep.source.postgres;

import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a stream resumes. PostgreSQL sends whole transactions only, so a place inside one is a count of its changes.
 *
 * @param origin tells the cluster and the publications from any others; empty if unknown
 * @param lsn the end of the last whole transaction
 * @param within the commit LSN of the transaction of which {@code done} changes have been delivered
 */
record LogPosition(String origin, Lsn lsn, @Nullable Lsn within, long done) {
    LogPosition(String origin, Lsn lsn) {
        this(origin, lsn, null, 0);
    }

    static LogPosition of(Position position) {
        Map<String, String> fields = position.fields();
        String within = fields.get("within");
        String done = fields.getOrDefault("done", "0");
        if (!fields.containsKey("lsn") || !done.matches("\\d{1,18}")) {
            throw new Problem.Refusal(
                    "The position " + position + " is not one of PostgreSQL's. Give an lsn such as 0/16B3748.");
        }
        return new LogPosition(
                fields.getOrDefault("origin", ""),
                Lsn.parse(fields.get("lsn")),
                within == null ? null : Lsn.parse(within),
                Long.parseLong(done));
    }

    Position position() {
        return new Position(
                within == null
                        ? Map.of("origin", origin, "lsn", lsn.toString())
                        : Map.of(
                                "origin", origin,
                                "lsn", lsn.toString(),
                                "within", within.toString(),
                                "done", Long.toString(done)));
    }
}
