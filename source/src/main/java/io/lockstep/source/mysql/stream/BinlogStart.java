package io.lockstep.source.mysql.stream;

import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.mysql.schema.MySqlState;
import io.lockstep.source.mysql.schema.RenamedExclusions;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.CaptureScope;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The position at which a change stream starts, and the source state that holds there.
 *
 * @param gap why changes before the position were missed, if any were
 * @param fork set if the server has lost transactions that had been delivered
 */
public record BinlogStart(
        BinlogPosition position,
        MySqlState state,
        SchemaHistory history,
        RenamedExclusions exclusions,
        @Nullable String gap,
        Change.@Nullable Fork fork) {
    /** The state key of the table filter that the saved definitions were chosen by. */
    private static final String RULES = "rules";

    /** At a saved position. Tables that the filter newly includes are read from the catalog. */
    public static BinlogStart resumed(MySqlInstance mysql, BinlogPosition position, Map<String, String> saved) {
        CaptureScope scope = mysql.scope();
        MySqlState state = new MySqlState(saved);
        SchemaHistory history = new SchemaHistory(state, mysql.binlogs());
        RenamedExclusions exclusions = new RenamedExclusions(scope, saved, state);
        if (!history.tables().keySet().stream().allMatch(scope::includes)) {
            history.adopt(SchemaHistory.without(history.schema(), id -> !scope.includes(id)));
        }
        if (state.read(RULES, String.class).equals(Optional.of(scope.tableRules()))) {
            mysql.catalog().names().stream()
                    .filter(id -> !history.tables().containsKey(id))
                    .forEach(history::suspect);
        } else {
            state.write(RULES, scope.tableRules());
            state.keys(BinlogEventHandler.PREPARED_XA).forEach(state::erase);
            history.assumeMissing(mysql.catalog().tables(), position, true);
            mysql.visibility().awaitLogged();
        }
        return new BinlogStart(position, state, history, exclusions, null, null);
    }

    /** At the end of the binlog. Its GTIDs are known only if no transaction was being committed just then. */
    public static BinlogStart atEnd(MySqlInstance mysql, Map<String, String> stale, @Nullable String gap) {
        BinlogPosition end = mysql.binlogs().end();
        mysql.visibility().awaitLogged();
        BinlogPosition later = mysql.binlogs().end();
        return rebuilt(
                mysql, end.with(later.place() == end.place() ? later.gtids() : null), stale, List.of(), gap, null);
    }

    /** At a position that an operator or another replicator chose. */
    public static BinlogStart elsewhere(MySqlInstance mysql, BinlogPosition position, StreamStart.Elsewhere start) {
        mysql.visibility().awaitLogged();
        return rebuilt(mysql, position.applying(""), start.sourceState(), start.history(), null, null);
    }

    /** Where the server's history forks from the saved one, whose definitions may stem from lost DDL. */
    public static BinlogStart forked(
            MySqlInstance mysql, BinlogPosition position, Map<String, String> stale, Change.Fork fork) {
        mysql.visibility().awaitLogged();
        return rebuilt(mysql, position.applying(""), stale, List.of(), null, fork);
    }

    /** Keeps only the exclusions of the stale state. Definitions come from the DDL, or else from the catalog. */
    private static BinlogStart rebuilt(
            MySqlInstance mysql,
            BinlogPosition position,
            Map<String, String> stale,
            List<StreamStart.LoggedDdl> statements,
            @Nullable String gap,
            Change.@Nullable Fork fork) {
        MySqlState state = new MySqlState(stale);
        stale.keySet().forEach(state::erase);
        state.write(RULES, mysql.scope().tableRules());
        SchemaHistory history = new SchemaHistory(state, mysql.binlogs());
        RenamedExclusions exclusions = new RenamedExclusions(mysql.scope(), stale, state);
        history.adopt(replay(mysql, statements));
        history.assumeMissing(mysql.catalog().tables(), position, false);
        return new BinlogStart(position, state, history, exclusions, gap, fork);
    }

    private static MySqlSchema replay(MySqlInstance mysql, List<StreamStart.LoggedDdl> statements) {
        MySqlSchema schema = new MySqlSchema(Map.of(), mysql.catalog().databases());
        DdlTranslator translator = mysql.scope().translator();
        for (StreamStart.LoggedDdl statement : statements) {
            DdlSession session = mysql.variables().defaultSession(statement.database());
            try {
                schema = translator.apply(schema, statement.ddl(), session).schema();
            } catch (Problem.Halt unparsable) {
                schema =
                        SchemaHistory.without(schema, translator.mentioned(schema, statement.ddl(), session)::contains);
            }
        }
        return schema;
    }
}
