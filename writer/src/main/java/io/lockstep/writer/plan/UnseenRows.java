package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The versions of rows that a table's materialized views may have missed. When a view fails, ClickHouse refuses the
 * insert, but may keep its rows in the table. The names of its components are stored.
 *
 * @param copies versions in that range of which views are to get nothing: those of a rebuild's copied rows
 */
public record UnseenRows(long lowest, long highest, List<Long> copies) {
    public UnseenRows {
        // A saved state may lack them.
        copies = Objects.requireNonNullElse(copies, List.of());
    }

    public UnseenRows(long lowest, long highest) {
        this(lowest, highest, List.of());
    }

    public UnseenRows and(UnseenRows other) {
        List<Long> all =
                Stream.concat(copies.stream(), other.copies.stream()).distinct().toList();
        return new UnseenRows(Math.min(lowest, other.lowest), Math.max(highest, other.highest), all);
    }

    /** Writes those of the rows again that nothing has replaced, at their own versions, which changes only the views. */
    public Step show(ReplicaTable table) {
        List<String> stored = table.storedColumns();
        String version = quote(table.engine().version());
        String key = String.join(", ", table.engine().orderBy());
        String from = " FROM " + quote(table.name());
        String plain = RowMetadata.plainVersion(version);
        String unseen = " WHERE " + plain + " BETWEEN " + lowest + " AND " + highest + " AND NOT has(" + copies + ", "
                + plain + ")";
        String newest = "SELECT " + quote(stored) + from + " WHERE (" + key + ") IN (SELECT " + key + from + unseen
                + ") ORDER BY " + version + " DESC LIMIT 1 BY " + key;
        return Step.insertSelect(table.name(), stored, quote(stored) + " FROM (" + newest + ")" + unseen);
    }
}
