package io.lockstep.source.postgres.wal;

import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.source.postgres.catalog.PostgresState;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a pipeline remembers of its slot, which itself bears no sign of who made it or on which server.
 *
 * @param started when the server had started on which the saved position was read
 */
public record SavedSlot(String slot, String started, boolean standby) {
    private static final String KEY = "slot";

    /** Empty before a first start, and in format 1. */
    public static Optional<SavedSlot> read(Map<String, String> notes) {
        return Optional.ofNullable(notes.get(KEY)).map(note -> PostgresState.parse(KEY, note, SavedSlot.class));
    }

    public static SourceState of(ObjectNames names, PostgresConnections server) {
        return new SourceState(
                Map.of(
                        KEY,
                        PostgresState.print(new SavedSlot(
                                names.slot(),
                                server.instance().started(),
                                server.instance().standby()))),
                Set.of());
    }

    /**
     * Throws a refusal unless the existing slot is this pipeline's.
     *
     * @param goesOn whether the pipeline has a position. With no note to go by, that stems from format 1 or from a takeover.
     */
    public static void requireOwn(
            ReplicationSlot slot,
            ObjectNames names,
            Publications publications,
            Map<String, String> notes,
            boolean goesOn) {
        boolean noted =
                read(notes).map(saved -> saved.slot.equals(names.slot())).orElse(goesOn);
        if (!noted && !names.hasUsualSlot() && !publications.vouchForSlot()) {
            throw new Problem.Refusal(slot + " was not made by the pipeline '" + names.pipeline()
                    + "', and may hold changes that another consumer has yet to read."
                    + " Set slot.name to a free name. If nobody needs it, drop it: SELECT pg_drop_replication_slot("
                    + PgSql.text(names.slot()) + ");");
        }
    }
}
