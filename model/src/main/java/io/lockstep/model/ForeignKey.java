package io.lockstep.model;

import java.util.List;

/**
 * A reference through which the source changes a child's rows without logging it.
 *
 * @param exact whether children hold the very bytes of their parent's values. Under a collation they may not, and
 *     through a table or column that is not replicated they cannot be found: the column lists then only say which of the
 *     parent's columns matter, and an empty one means any.
 */
public record ForeignKey(
        List<String> columns,
        TableId parent,
        List<String> parentColumns,
        boolean onDelete,
        boolean onUpdate,
        boolean exact) {
    /** No source cascades unlogged through more levels than this. MySQL refuses a deeper cascade. */
    public static final int DEEPEST_CASCADE = 15;
}
