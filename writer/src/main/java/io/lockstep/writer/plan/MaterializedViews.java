package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import java.util.List;
import java.util.Optional;

/** Catches up a table's materialized views, which are attached by name and so miss the rows written to its shadow. */
public record MaterializedViews(ReplicaCatalog catalog) {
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
        long seen = old.versioned() ? catalog.highestVersion(old, RowMetadata.HIGHEST_ADOPTABLE) : 0;
        List<String> stored = shadow.storedColumns();
        String version = quote(shadow.engine().version());
        String unseen =
                " WHERE " + version + " > " + seen + " AND " + RowMetadata.plainVersion(version) + " != " + copied;
        return Optional.of(
                Step.insertSelect(old.name(), stored, quote(stored) + " FROM " + quote(old.name()) + unseen));
    }
}
