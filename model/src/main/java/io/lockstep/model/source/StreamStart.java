package io.lockstep.model.source;

import io.lockstep.model.Position;
import java.util.List;
import java.util.Map;

/** Where a change stream begins. */
public sealed interface StreamStart {
    /** The source's saved state. */
    default Map<String, String> sourceState() {
        return Map.of();
    }

    /** At the end of the log. */
    record Fresh() implements StreamStart {}

    /**
     * At a position that a stream delivered, with the source state as it was there.
     *
     * @param skipDdl passes over the first statement that cannot be followed, and backfills the tables it may change
     */
    record Resume(Position position, Map<String, String> sourceState, boolean skipDdl) implements StreamStart {}

    /**
     * At a position that an operator or another replicator chose, where the tables' schemas are not known. A table that
     * has had DDL since then is backfilled, unless {@code history} gives its schema.
     *
     * @param sourceState left from another position: to be erased or rewritten
     * @param history the DDL that made the tables as they stood at {@code position}, or nothing
     */
    record Elsewhere(Position position, Map<String, String> sourceState, List<LoggedDdl> history)
            implements StreamStart {}

    /** DDL, and the database that was current when it ran. */
    record LoggedDdl(String database, String ddl) {}
}
