package io.lockstep.ddl;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Follows the statements of a binlog. It keeps no state and does no I/O. */
public final class DdlTranslator {
    private final Predicate<TableId> tables;
    private final BiPredicate<TableId, String> columns;

    /** The predicates say which tables, and which of their columns, are replicated. */
    public DdlTranslator(Predicate<TableId> tables, BiPredicate<TableId, String> columns) {
        this.tables = tables;
        this.columns = columns;
    }

    /**
     * Takes any statement. One that changes no followed table has an empty outcome; DML owes the tables it may change.
     *
     * @throws Problem.Halt if it cannot be parsed and may touch a followed table. The caller adds the position.
     */
    public Outcome apply(MySqlSchema schema, String sql, Session session) {
        throw new Problem.Halt("Cannot parse " + sql);
    }

    /** Whether the statement changes rows, as logged under {@code binlog_format=STATEMENT}. */
    public boolean isDml(String sql, Session session) {
        return false;
    }

    /** The followed tables whose names occur in a statement, which need not be one that can be parsed. */
    public List<TableId> mentioned(MySqlSchema schema, String sql, Session session) {
        return List.copyOf(schema.tables().keySet());
    }
}
