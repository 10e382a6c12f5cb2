package io.lockstep.source.postgres.stream;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.Change;
import io.lockstep.model.SchemaChange;
import java.util.List;

/** Describes schema changes for logs and the status, in place of the DDL statement that PostgreSQL does not log. */
public final class SchemaChangeText {
    private static final int MAX_SHOWN = 8;

    private SchemaChangeText() {}

    public static String of(List<SchemaChange> changes) {
        return changes.stream().limit(MAX_SHOWN).map(SchemaChangeText::of).collect(joining("; "))
                + (changes.size() > MAX_SHOWN ? "; and " + (changes.size() - MAX_SHOWN) + " more" : "");
    }

    private static String of(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            return "CREATE TABLE " + create.schema().id();
        }
        if (change instanceof SchemaChange.Drop drop) {
            return "DROP TABLE " + drop.table();
        }
        if (change instanceof SchemaChange.Rename rename) {
            return "ALTER TABLE " + rename.from() + " RENAME TO " + rename.to();
        }
        if (change instanceof SchemaChange.Truncate truncate) {
            return "TRUNCATE " + truncate.table();
        }
        if (change instanceof SchemaChange.DeleteRange range) {
            return "a partition of " + range.table() + " lost its rows";
        }
        if (change instanceof SchemaChange.Alter alter) {
            return "ALTER TABLE " + alter.schema().id() + ", which now has "
                    + String.join(", ", alter.schema().names());
        }
        Change.RequestBackfill backfill = (Change.RequestBackfill) change;
        return backfill.table() + ": " + backfill.reason();
    }
}
