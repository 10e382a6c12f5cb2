package io.lockstep.writer.table;

import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import java.util.List;

/** How a replica table tells rows apart. {@link Bookkeeping} chooses once. */
public sealed interface RowIdentity {
    /** The columns that the sorting key must hold as they are, or distinct rows would merge. */
    List<String> key();

    /** The columns that this adds to the source's. */
    default List<ReplicaColumn> addedColumns() {
        return List.of();
    }

    /** Writes the values of the added columns, or only of those that are in the key. */
    default void write(RowMetadata metadata, boolean keyOnly, RowBuffer out) {}

    /** A keyed table: by the source's key. */
    record SourceKey(List<String> key) implements RowIdentity {}

    /** A keyless table: by a {@link RowId}. */
    record GeneratedId(String rowId, String retiredBy) implements RowIdentity {
        @Override
        public List<String> key() {
            return List.of(rowId);
        }

        @Override
        public List<ReplicaColumn> addedColumns() {
            return List.of(new ReplicaColumn(rowId, "UInt128"), new ReplicaColumn(retiredBy, "UInt128"));
        }

        @Override
        public void write(RowMetadata metadata, boolean keyOnly, RowBuffer out) {
            metadata.row().writeTo(out);
            if (!keyOnly) {
                metadata.retiredBy().writeTo(out);
            }
        }
    }
}
