package io.lockstep.source.mysql.schema;

import io.lockstep.ddl.apply.DmlTargets;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.binlog.QueryEvent;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the replicated tables that DML, logged as a statement, may have changed. That is every table of the databases
 * that it opened, unless it surely wrote to one base table and ran no trigger or function. No definition of a view or a
 * program is read: it may be hidden from the user, or have changed since.
 */
public final class StatementTargets {
    /**
     * Counts the statements of stored programs, and those that can free a view's name for a table. It gives no row
     * unless the performance schema counts them in every session.
     */
    private static final String ACTIVITY = """
            SELECT SUM(COUNT_STAR), UNIX_TIMESTAMP(SYSDATE())
            FROM performance_schema.events_statements_summary_global_by_event_name
                JOIN performance_schema.setup_instruments ON NAME = EVENT_NAME AND ENABLED = 'YES'
            WHERE EVENT_NAME IN ('statement/sp/stmt', 'statement/sql/drop_view', 'statement/sql/drop_db',
                    'statement/sql/rename_table')
                AND (SELECT ENABLED = 'YES' FROM performance_schema.setup_consumers WHERE NAME = 'global_instrumentation')
                AND (SELECT MIN(ENABLED = 'YES' AND HOST = '%' AND USER = '%') FROM performance_schema.setup_actors)
            HAVING COUNT(*) = 4""";

    private static final String SYSTEM = "mysql";
    private static final Activity UNKNOWN = new Activity("", Long.MAX_VALUE);

    private final MySqlInstance mysql;
    private final SchemaHistory history;
    private Activity last;

    /** @param since the second in which this count was first seen */
    private record Activity(String count, long since) {}

    public StatementTargets(MySqlInstance mysql, SchemaHistory history) {
        this.mysql = mysql;
        this.history = history;
        this.last = activity();
    }

    public List<TableId> of(QueryEvent.LoggedStatement dml, CascadingKeys cascades) {
        List<TableId> reachable = history.tables().keySet().stream()
                .filter(id -> dml.databases().isEmpty() || dml.databases().contains(id.namespace()))
                .toList();
        if (reachable.isEmpty()) {
            return reachable;
        }
        Optional<TableId> target = DmlTargets.target(dml.sql(), dml.session()).filter(this::holdsItsRows);
        if (target.isEmpty() || !dml.reliable() || !ranNoProgram(dml, target.get())) {
            return reachable;
        }
        TableId table = target.get();
        return Stream.of(List.of(table), cascades.affected(table, true), cascades.affected(table, false))
                .flatMap(List::stream)
                .filter(history.tables()::containsKey)
                .toList();
    }

    /** The system database can have no triggers. */
    private boolean ranNoProgram(QueryEvent.LoggedStatement dml, TableId target) {
        return (target.namespace().equals(SYSTEM) && DmlTargets.callsNothing(dml.sql(), dml.session(), target))
                || isQuietSince(dml.second());
    }

    /** RDS writes to tables of its own every few minutes, which the user may not see. */
    private boolean holdsItsRows(TableId id) {
        return history.tables().containsKey(id)
                || (id.namespace().equals(SYSTEM) && id.name().startsWith("rds_"))
                || mysql.catalog()
                        .engine(id)
                        .filter(engine -> !MySqlTable.isMerge(engine))
                        .isPresent();
    }

    private boolean isQuietSince(long second) {
        Activity now = activity();
        if (!now.count.equals(last.count)) {
            last = now;
        }
        return last.since < second;
    }

    private Activity activity() {
        try {
            return mysql.server().rows(ACTIVITY).stream()
                    .map(row -> new Activity(row.get(0), Long.parseLong(row.get(1))))
                    .findFirst()
                    .orElse(UNKNOWN);
        } catch (Problem.Refusal denied) {
            return UNKNOWN;
        }
    }
}
