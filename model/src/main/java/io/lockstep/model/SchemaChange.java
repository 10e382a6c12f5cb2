package io.lockstep.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What DDL did to one replicated table, however the statement was written. */
public sealed interface SchemaChange
        permits SchemaChange.Create,
                SchemaChange.Drop,
                SchemaChange.Rename,
                SchemaChange.Truncate,
                SchemaChange.DeleteRange,
                SchemaChange.Alter,
                Change.RequestBackfill {
    /** A table appears. Unless it is {@code empty}, it has rows that the stream will not deliver. */
    record Create(TableSchema schema, boolean empty) implements SchemaChange {}

    /** A table is dropped, or leaves the replicated names. */
    record Drop(TableId table) implements SchemaChange {}

    /** The name {@code to} is free by now: a swap goes through a third name, which need not be a replicated one. */
    record Rename(TableId from, TableId to) implements SchemaChange {}

    record Truncate(TableId table) implements SchemaChange {}

    /**
     * The rows with {@code from <= column < until} are gone, as with a dropped partition. The column is an integer, a
     * date or a timestamp. A null bound is open, and an open {@code from} takes in NULL. Rows with invalid dates, such
     * as 2021-00-15, are not covered.
     */
    record DeleteRange(
            TableId table,
            String column,
            @Nullable Object from,
            @Nullable Object until) implements SchemaChange {}

    /** The table has a new schema under the same name. {@code origins} has an entry for each of its columns. */
    record Alter(TableSchema schema, List<ColumnOrigin> origins) implements SchemaChange {}
}
