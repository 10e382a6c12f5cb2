package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.writer.client.Step;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.List;
import java.util.Optional;

/** Materialized views hang on a table's name, so they see nothing of what is written to its shadow. */
public record MaterializedViews(ReplicaCatalog catalog, ReplicaRows rows) {
    /**
     * The step that shows them the stream's rows, once {@code shadow} has replaced {@code old}. It writes those rows
     * again at the versions that they have, which changes nothing in the table.
     *
     * @param copied the version of the rows that the copy wrote
     */
    public Optional<Step> catchUp(ReplicaTable old, ReplicaTable shadow, long copied) {
        if (!catalog.feedsViews(old.name())) {
            return Optional.empty();
        }
        // Rows that were carried over from the old table have been seen.
        long seen = old.versioned() ? rows.highestVersion(old, Adoption.HIGHEST_ADOPTABLE) : 0;
        List<String> stored = shadow.columns().stream()
                .filter(ReplicaColumn::stored)
                .map(ReplicaColumn::name)
                .toList();
        String version = quote(shadow.engine().version());
        return Optional.of(new Step("INSERT INTO " + quote(old.name()) + " (" + quote(stored) + ") SELECT "
                + quote(stored) + " FROM " + quote(old.name()) + " WHERE " + version + " > " + seen + " AND "
                + RowMetadata.drawn(version) + " != " + copied));
    }
}
