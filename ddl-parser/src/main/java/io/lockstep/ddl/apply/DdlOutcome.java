package io.lockstep.ddl.apply;

import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import java.util.List;

/**
 * What one statement did.
 *
 * @param schema the definitions after it
 * @param changes in order; their table schemas have no foreign keys
 * @param changed definitions that are new or differ, among them those whose parent was renamed
 * @param removed names that had a definition and have none now
 * @param unknown replicated tables that exist now, though the statement does not tell their definition. They are not in
 *     {@code schema}, and {@code changes} drops whatever had their name: read each from the catalog and create it.
 *     It may turn out to be a view or a MERGE table, or to be gone by then.
 */
public record DdlOutcome(
        MySqlSchema schema,
        List<SchemaChange> changes,
        List<MySqlTable> changed,
        List<TableId> removed,
        List<TableId> unknown) {}
