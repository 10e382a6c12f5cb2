package io.lockstep.writer.plan;

import io.lockstep.model.TableSchema;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** ClickHouse takes arrays named a, a.b and a.c for one Nested column, and wants them equally long in every row. */
final class DottedArrays {
    /** Ends that. It cannot be changed once the table exists. */
    static final String APART = "share_nested_offsets = 0";

    private DottedArrays() {}

    /** Whether two of the source's arrays among these columns would be taken for one. */
    static boolean clash(TableSchema schema, Collection<ReplicaColumn> columns) {
        List<String> stems = columns.stream()
                .filter(column -> schema.column(column.name()).isPresent())
                .filter(column -> column.parsed() instanceof ReplicaType.ArrayType)
                .map(column -> column.name().split("\\.", 2)[0])
                .toList();
        return Set.copyOf(stems).size() < stems.size();
    }

    static boolean clash(TableSchema schema, ReplicaTable table) {
        return !table.engine().settings().contains(APART) && clash(schema, table.columns());
    }
}
