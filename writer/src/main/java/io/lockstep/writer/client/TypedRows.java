package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import io.lockstep.writer.sql.ReservedColumns;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What goes before the rows of an insert in RowBinaryWithNamesAndTypes. */
record TypedRows(List<ReplicaColumn> columns) {
    RowBuffer header() {
        RowBuffer header = new RowBuffer();
        header.varint(columns.size());
        columns.forEach(column -> header.string(ReservedColumns.inClickHouse(column.name())));
        columns.forEach(column -> header.string(column.type()));
        return header;
    }

    /** The SQL between INSERT INTO and FORMAT. */
    String into(TableId table, @Nullable String condition) {
        return quote(table) + " ("
                + quote(columns.stream().map(ReplicaColumn::name).toList()) + ")"
                + (condition == null ? "" : " SELECT * FROM input(" + structure() + ") WHERE " + condition);
    }

    private String structure() {
        return literal(columns.stream()
                .map(column -> quote(column.name()) + " " + column.type())
                .collect(joining(", ")));
    }
}
