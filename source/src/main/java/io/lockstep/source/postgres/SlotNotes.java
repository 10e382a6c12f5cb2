package io.lockstep.source.postgres;

import io.lockstep.model.Notes;
import io.lockstep.model.Problem;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a pipeline remembers of its slot, which itself bears no sign of who made it or on which server.
 *
 * @param started when the server had started on which the saved position was read
 */
record SlotNotes(String slot, String started, boolean standby) {
    private static final String KEY = "slot";

    /** Empty before a first start, and in format 1. */
    static Optional<SlotNotes> read(Map<String, String> notes) {
        return Optional.ofNullable(notes.get(KEY)).map(note -> TableNotes.parse(KEY, note, SlotNotes.class));
    }

    static Notes of(Names names, Server server) {
        return new Notes(
                Map.of(
                        KEY,
                        TableNotes.print(new SlotNotes(
                                names.slot(),
                                server.facts().started(),
                                server.facts().standby()))),
                Set.of());
    }

    /**
     * Throws a refusal unless the existing slot is this pipeline's.
     *
     * @param goesOn whether the pipeline has a position. With no note to go by, that stems from format 1 or from a takeover.
     */
    static void requireOwn(
            Slot slot, Names names, Publications publications, Map<String, String> notes, boolean goesOn) {
        boolean noted =
                read(notes).map(saved -> saved.slot.equals(names.slot())).orElse(goesOn);
        if (!noted && !names.hasUsualSlot() && !publications.vouchForSlot()) {
            throw new Problem.Refusal(slot + " was not made by the pipeline '" + names.pipeline()
                    + "', and may hold changes that another consumer has yet to read."
                    + " Set slot.name to a free name. If nobody needs it, drop it: SELECT pg_drop_replication_slot("
                    + Sql.text(names.slot()) + ");");
        }
    }
}
