package io.lockstep.writer.plan;

import io.lockstep.model.TableSchema;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ReplicaTable;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Checks a table that others may have written to: its layout, and whether its versions can be outranked. */
public record Adoption(Planner planner, ReplicaRows rows) {
    /** Leaves room for centuries of versions below 2^63. */
    public static final long HIGHEST_ADOPTABLE = 8_000_000_000_000_000_000L;

    /** {@code floor} is told the version that new rows must exceed, if the table is not the one last seen. */
    public Plan plan(TableSchema shape, ReplicaTable table, ReplicaTable.@Nullable Imprint seen, LongConsumer floor) {
        Plan plan = planner.check(shape, table, seen);
        // A keyless table's new rows have new ids, and outrank nothing.
        if (!table.versioned()
                || shape.keyless()
                || (seen != null && seen.uuid().equals(table.uuid()))) {
            return plan;
        }
        long highest = rows.highestVersion(table);
        boolean stuck = highest < 0 || highest > HIGHEST_ADOPTABLE;
        // Also before a rebuild, which may carry rows over.
        floor.accept(stuck ? rows.highestVersion(table, HIGHEST_ADOPTABLE) : highest);
        return stuck && plan instanceof Plan.InPlace
                ? planner.rebuild(
                        shape,
                        table,
                        "it holds version " + Long.toUnsignedString(highest) + ", which nothing can outrank")
                : plan;
    }
}
