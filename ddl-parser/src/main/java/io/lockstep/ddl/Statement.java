package io.lockstep.ddl;

import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import java.util.List;

/** DDL that may change a table, as it is written. */
sealed interface Statement {
    record CreateTable(TableId table, boolean ifMissing, List<Clause> clauses) implements Statement {}

    record CreateLike(TableId table, boolean ifMissing, TableId original) implements Statement {}

    /** Also CREATE INDEX and DROP INDEX. */
    record AlterTable(TableId table, List<Clause> clauses) implements Statement {}

    record RenameTables(List<SchemaChange.Rename> steps) implements Statement {}

    record DropTables(List<TableId> tables) implements Statement {}

    record TruncateTable(TableId table) implements Statement {}

    record RepairTables(List<TableId> tables) implements Statement {}

    record CreateDatabase(String name, boolean ifMissing, Encoding encoding) implements Statement {}

    record AlterDatabase(String name, Encoding encoding) implements Statement {}

    record DropDatabase(String name) implements Statement {}
}
