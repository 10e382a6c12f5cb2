package io.lockstep.model.source;

import io.lockstep.model.Position;
import java.util.List;
import java.util.Map;

/** Where a feed begins. */
public sealed interface StreamStart {
    /** What the source has had saved. */
    default Map<String, String> sourceState() {
        return Map.of();
    }

    /** At the end of the log. */
    record Fresh() implements StreamStart {}

    /**
     * At a position that a feed delivered, with the notes as they stood there.
     *
     * @param skipDdl passes over the first statement that cannot be followed, and owes the tables it may have changed
     */
    record Resume(Position position, Map<String, String> sourceState, boolean skipDdl) implements StreamStart {}

    /**
     * At a position that an operator or another replicator chose, where the tables' shapes are not known. A table that
     * has had DDL since then is owed, unless {@code history} tells its shape.
     *
     * @param notes left from another position: to be erased or rewritten
     * @param history the DDL that made the tables as they stood at {@code position}, or nothing
     */
    record Elsewhere(Position position, Map<String, String> sourceState, List<LoggedDdl> history)
            implements StreamStart {}

    /** DDL, and the database that was current when it ran. */
    record LoggedDdl(String database, String ddl) {}
}
