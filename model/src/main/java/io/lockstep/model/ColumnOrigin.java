package io.lockstep.model;

import org.jspecify.annotations.Nullable;

/** What old rows hold in a column after an ALTER. */
public sealed interface ColumnOrigin {
    /** Provably the values of this old column, though the type may be wider now. */
    record Kept(String name) implements ColumnOrigin {}

    /** The old column's values, changed in a way that only the source knows. */
    record Converted(String name) implements ColumnOrigin {}

    /** A new column, provably with this value in every old row. */
    record Filled(@Nullable Object value) implements ColumnOrigin {}

    /** A new column with values that only the source knows. */
    record Computed() implements ColumnOrigin {}
}
