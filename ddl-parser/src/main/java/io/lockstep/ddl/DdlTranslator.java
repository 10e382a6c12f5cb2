package io.lockstep.ddl;

import io.lockstep.ddl.apply.DdlOutcome;
import io.lockstep.ddl.apply.DmlTargets;
import io.lockstep.ddl.apply.SchemaEdit;
import io.lockstep.ddl.lex.Unparsable;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.parse.DdlStatement;
import io.lockstep.ddl.parse.StatementParser;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;

/** Applies the statements of a binlog to table definitions, and reports the schema changes. It keeps no state. */
public final class DdlTranslator {
    private static final int MAX_QUOTED = 2000;

    private final Predicate<TableId> tables;
    private final BiPredicate<TableId, String> columns;
    private final Function<MySqlTable, TableSchema> schemas;

    /** The predicates say which tables, and which of their columns, are replicated. */
    public DdlTranslator(Predicate<TableId> tables, BiPredicate<TableId, String> columns) {
        this(tables, columns, table -> table.tableSchema(name -> columns.test(table.id(), name)));
    }

    /** The same, where {@code schemas} says more of the replicated columns. A change to any of that is reported. */
    public DdlTranslator(
            Predicate<TableId> tables,
            BiPredicate<TableId, String> columns,
            Function<MySqlTable, TableSchema> schemas) {
        this.schemas = schemas;
        this.tables = tables;
        this.columns = columns;
    }

    /**
     * Takes any statement. DML, and DDL that changes no replicated table, have an empty outcome.
     *
     * @throws Problem.Halt if it cannot be parsed and may touch a replicated table. The caller adds the position.
     */
    public DdlOutcome apply(MySqlSchema schema, String sql, DdlSession session) {
        try {
            return StatementParser.parse(sql, session, tables)
                    .map(statement -> new SchemaEdit(schema, session, tables, columns, schemas).apply(statement))
                    .orElseGet(() -> new DdlOutcome(schema, List.of(), List.of(), List.of(), List.of()));
        } catch (Unparsable unparsable) {
            throw Problem.Halt.onStatement(
                    "Cannot follow the statement \"" + abridged(sql) + "\": "
                            + abridged(String.valueOf(unparsable.getMessage()))
                            + ". Run 'lockstep skip-ddl' to pass over it and copy its tables again, or add a pattern"
                            + " that matches it to ignore.ddl.regex.",
                    unparsable);
        }
    }

    /** The replicated tables whose names occur in a statement, which need not be one that can be parsed. */
    public List<TableId> mentioned(MySqlSchema schema, String sql, DdlSession session) {
        return DmlTargets.mentioned(schema, sql, session);
    }

    /** Whether a statement drops or renames this table, which needs no definition. */
    public static boolean removes(String sql, DdlSession session, TableId table) {
        try {
            DdlStatement statement =
                    StatementParser.parse(sql, session, any -> false).orElse(null);
            return (statement instanceof DdlStatement.DropTables drop
                            && drop.tables().contains(table))
                    || (statement instanceof DdlStatement.DropDatabase all
                            && all.name().equals(table.namespace()))
                    || Renaming.in(sql, session).stream()
                            .anyMatch(one -> one instanceof Renaming.OfTable renamed
                                    && renamed.from().equals(table));
        } catch (Unparsable unparsable) {
            return false;
        }
    }

    private static String abridged(String text) {
        String shown = Passwords.hide(text);
        return shown.length() <= MAX_QUOTED ? shown : shown.substring(0, MAX_QUOTED) + "...";
    }
}
