package io.lockstep.store;

import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.writer.ReplicaTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is saved of a replicated table.
 *
 * @param shadow while the table is rebuilt, where its rows go
 * @param seen the table that rows go to, as Lockstep last left it; null until it exists
 * @param readAhead whether it holds rows that were read from a source ahead of the saved position
 * @param debts paid in this order
 * @param rewrittenAt the version of its last change that its rows' versions do not show, such as DDL or a copy
 * @param overlap set while a keyless table that keeps rows is owed a copy
 */
public record TableState(
        TableShape shape,
        TableId replica,
        @Nullable TableId shadow,
        ReplicaTable.@Nullable Imprint seen,
        boolean readAhead,
        List<Debt> debts,
        @Nullable Verification verification,
        long rewrittenAt,
        @Nullable Overlap overlap) {

    /**
     * What sets a keyless table's old rows apart.
     *
     * @param copy the version of a copy whose rows stand beside the old ones, or 0
     * @param unfilled the columns in which old rows may not have the source's values
     */
    public record Overlap(long copy, List<String> unfilled) {}

    /** The last verification's result. */
    public record Verification(long epochMillis, long rows, long differences, long undecided) {}
}
