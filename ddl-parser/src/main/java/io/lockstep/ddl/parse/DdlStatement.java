package io.lockstep.ddl.parse;

import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import java.util.List;

/** A parsed statement that may change a table. */
public sealed interface DdlStatement {
    record CreateTable(TableId table, boolean ifMissing, List<Clause> clauses) implements DdlStatement {}

    record CreateLike(TableId table, boolean ifMissing, TableId original) implements DdlStatement {}

    /** Also CREATE INDEX and DROP INDEX. */
    record AlterTable(TableId table, List<Clause> clauses) implements DdlStatement {}

    record RenameTables(List<SchemaChange.Rename> steps) implements DdlStatement {}

    record DropTables(List<TableId> tables) implements DdlStatement {}

    record TruncateTable(TableId table) implements DdlStatement {}

    record RepairTables(List<TableId> tables) implements DdlStatement {}

    record CreateDatabase(String name, boolean ifMissing, CharsetSpec charset) implements DdlStatement {}

    /** MariaDB's CREATE OR REPLACE DATABASE. */
    record ReplaceDatabase(String name, CharsetSpec charset) implements DdlStatement {}

    record AlterDatabase(String name, CharsetSpec charset) implements DdlStatement {}

    record DropDatabase(String name) implements DdlStatement {}
}
