package io.lockstep.source.mysql.stream;

import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.mysql.schema.MySqlState;
import io.lockstep.source.mysql.schema.RenamedExclusions;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.CaptureScope;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where a feed begins, and what it knows there.
 *
 * @param gap why that is not where it was asked to begin, if it is not
 */
public record BinlogStart(
        BinlogPosition position,
        MySqlState state,
        SchemaHistory history,
        RenamedExclusions exclusions,
        @Nullable String gap,
        Change.@Nullable Fork fork) {
    private static final String RULES = "rules";

    /** Knows nothing yet: each start fills the notebook in its own way. */
    private static BinlogStart blank(
            MySqlInstance upstream, BinlogPosition position, Map<String, String> stale, @Nullable String gap) {
        MySqlState notebook = new MySqlState(stale);
        notebook.eraseAll("");
        notebook.write(RULES, upstream.scope().tableRules());
        return new BinlogStart(
                position,
                notebook,
                history(upstream, notebook),
                new RenamedExclusions(upstream.scope(), stale, notebook),
                gap,
                null);
    }

    private static SchemaHistory history(MySqlInstance upstream, MySqlState notebook) {
        return new SchemaHistory(notebook, () -> upstream.binlogs().end().place());
    }

    /** At the end of the log. Its GTIDs are known only if no transaction was being committed just then. */
    public static BinlogStart atEnd(MySqlInstance upstream, Map<String, String> stale, @Nullable String gap) {
        BinlogPosition end = upstream.binlogs().end();
        upstream.visibility().awaitLogged();
        BinlogPosition later = upstream.binlogs().end();
        return blank(upstream, end.with(later.place() == end.place() ? later.gtids() : null), stale, gap)
                .knowing(upstream, List.of());
    }

    public static BinlogStart elsewhere(MySqlInstance upstream, BinlogPosition position, StreamStart.Elsewhere start) {
        upstream.visibility().awaitLogged();
        return blank(upstream, position.applying(""), start.sourceState(), null).knowing(upstream, start.history());
    }

    /** The saved definitions may stem from DDL that the server has lost. */
    public static BinlogStart forked(
            MySqlInstance upstream, BinlogPosition position, Map<String, String> stale, Change.Fork fork) {
        BinlogStart opening =
                elsewhere(upstream, position, new StreamStart.Elsewhere(position.save(), stale, List.of()));
        return new BinlogStart(opening.position, opening.state, opening.history, opening.exclusions, null, fork);
    }

    /** Tables that the history does not define are presumed to be as they are today, until the log says otherwise. */
    private BinlogStart knowing(MySqlInstance upstream, List<StreamStart.LoggedDdl> history) {
        Map<String, String> databases = upstream.catalog().databases();
        MySqlSchema schema = new MySqlSchema(Map.of(), databases);
        DdlTranslator translator = upstream.scope().translator();
        for (StreamStart.LoggedDdl statement : history) {
            DdlSession session = upstream.variables().defaultSession(statement.database());
            try {
                schema = translator.apply(schema, statement.ddl(), session).schema();
            } catch (Problem.Halt unparsable) {
                Map<TableId, MySqlTable> others = new HashMap<>(schema.tables());
                translator.mentioned(schema, statement.ddl(), session).forEach(others::remove);
                schema = new MySqlSchema(others, schema.databases());
            }
        }
        this.history.adopt(schema);
        presumeOthers(upstream, false);
        return this;
    }

    public static BinlogStart resumed(MySqlInstance upstream, BinlogPosition position, Map<String, String> notes) {
        MySqlState notebook = new MySqlState(notes);
        SchemaHistory definitions = history(upstream, notebook);
        BinlogStart opening = new BinlogStart(
                position, notebook, definitions, new RenamedExclusions(upstream.scope(), notes, notebook), null, null);
        CaptureScope scope = upstream.scope();
        Map<TableId, MySqlTable> kept = new HashMap<>(definitions.schema().tables());
        if (kept.keySet().removeIf(id -> !scope.includes(id))) {
            definitions.adopt(new MySqlSchema(kept, definitions.schema().databases()));
        }
        if (notebook.read(RULES, String.class).equals(Optional.of(scope.tableRules()))) {
            upstream.catalog().names().stream()
                    .filter(id -> definitions.table(id).isEmpty())
                    .forEach(definitions::suspect);
        } else {
            notebook.write(RULES, scope.tableRules());
            notebook.eraseAll(BinlogEventHandler.PREPARED);
            opening.presumeOthers(upstream, true);
            upstream.visibility().awaitLogged();
        }
        return opening;
    }

    private void presumeOthers(MySqlInstance upstream, boolean owed) {
        Map<TableId, MySqlTable> today = new HashMap<>(upstream.catalog().tables());
        today.keySet().removeAll(history.schema().tables().keySet());
        history.assume(today.keySet(), today, owed);
        history.confirmUpTo(position.place());
    }
}
