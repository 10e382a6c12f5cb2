package io.lockstep.writer.plan;

import io.lockstep.model.TableSchema;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Plans for a table that others may have written to: checks its layout, and that new versions can exceed its own. */
public record Adoption(Planner planner, ReplicaCatalog catalog) {
    /** {@code floor} is told the version that new rows must exceed, if the table is not the one last seen. */
    public Plan plan(
            TableSchema schema, ReplicaTable table, ReplicaTable.@Nullable Fingerprint seen, LongConsumer floor) {
        Plan plan = planner.check(schema, table, seen);
        boolean known = seen != null && seen.uuid().equals(table.uuid());
        // A keyless table's new rows have new ids, so they need not exceed any version.
        if (!table.versioned() || schema.keyless() || known) {
            return plan;
        }
        long highest = catalog.highestVersion(table, -1L);
        boolean tooHigh = highest < 0 || highest > RowMetadata.HIGHEST_ADOPTABLE;
        // Also before a rebuild, which may carry rows over.
        floor.accept(tooHigh ? catalog.highestVersion(table, RowMetadata.HIGHEST_ADOPTABLE) : highest);
        String reason = "it holds version " + Long.toUnsignedString(highest) + ", which nothing can outrank";
        return tooHigh && plan instanceof Plan.InPlace ? planner.rebuild(schema, table, reason) : plan;
    }
}
