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
 * What the source state records about the slot, since a slot does not show who created it or on which server.
 *
 * @param started the start time of the server on which the saved position was read
 */
public record SavedSlot(String slot, String started, boolean standby) {
    private static final String KEY = "slot";

    /** Empty before a first start, and in format 1. */
    public static Optional<SavedSlot> read(Map<String, String> state) {
        return Optional.ofNullable(state.get(KEY)).map(json -> PostgresState.parse(KEY, json, SavedSlot.class));
    }

    public static SourceState of(ObjectNames names, PostgresConnections server) {
        SavedSlot slot = new SavedSlot(
                names.slot(), server.instance().started(), server.instance().standby());
        return new SourceState(Map.of(KEY, PostgresState.print(slot)), Set.of());
    }

    /**
     * Throws a refusal unless the existing slot is this pipeline's.
     *
     * @param resuming whether the pipeline has a position, which decides if no slot is saved (format 1, or a takeover)
     */
    public static void requireOwn(
            ReplicationSlot slot, Publications publications, Map<String, String> state, boolean resuming) {
        ObjectNames names = slot.names();
        boolean recorded =
                read(state).map(saved -> saved.slot.equals(names.slot())).orElse(resuming);
        if (!recorded && !names.hasUsualSlot() && !publications.claimsSlot()) {
            throw new Problem.Refusal(slot + " was not made by the pipeline '" + names.pipeline()
                    + "', and may hold changes that another consumer has yet to read."
                    + " Set slot.name to a free name. If nobody needs it, drop it: SELECT pg_drop_replication_slot("
                    + PgSql.text(names.slot()) + ");");
        }
    }
}
