package io.lockstep.writer.plan;

import io.lockstep.model.Shaping;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ReplicaTable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The way to make a replica table match its source table. */
public sealed interface Plan {
    /**
     * The table is altered where it stands.
     *
     * @param result the table after the steps
     * @param backfillReasons why old rows will not hold the source's values afterwards; empty if they will
     */
    record InPlace(List<Step> steps, ReplicaTable result, List<String> backfillReasons) implements Plan {}

    /**
     * A shadow table of this design is filled, and takes the table's place.
     *
     * @param renames from the old name of each source column that stays, to its new one
     * @param earlier the shaping that the old rows have; null if it is the table's present one
     */
    record Rebuild(
            ReplicaTable design,
            String reason,
            Map<String, String> renames,
            @Nullable Shaping earlier) implements Plan {
        public Rebuild(ReplicaTable design, String reason, Map<String, String> renames) {
            this(design, reason, renames, null);
        }
    }
}
