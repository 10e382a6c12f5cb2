package io.lockstep.source.mysql;

import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.MySqlSchema;
import io.lockstep.ddl.MySqlTable;
import io.lockstep.ddl.Session;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Start;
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
record Opening(
        LogPosition position,
        Notebook notebook,
        Definitions definitions,
        FormerNames formerNames,
        @Nullable String gap,
        Change.@Nullable Fork fork) {
    private static final String RULES = "rules";

    /** Knows nothing yet: each start fills the notebook in its own way. */
    private static Opening blank(
            Upstream upstream, LogPosition position, Map<String, String> stale, @Nullable String gap) {
        Notebook notebook = new Notebook(stale);
        notebook.eraseAll("");
        notebook.write(RULES, upstream.scope().tableRules());
        return new Opening(
                position,
                notebook,
                definitions(upstream, notebook),
                new FormerNames(upstream.scope(), stale, notebook),
                gap,
                null);
    }

    private static Definitions definitions(Upstream upstream, Notebook notebook) {
        return new Definitions(notebook, () -> upstream.binlogs().end().place());
    }

    /** At the end of the log. Its GTIDs are known only if no transaction was being committed just then. */
    static Opening atEnd(Upstream upstream, Map<String, String> stale, @Nullable String gap) {
        LogPosition end = upstream.binlogs().end();
        upstream.visibility().awaitLogged();
        LogPosition later = upstream.binlogs().end();
        return blank(upstream, end.with(later.place() == end.place() ? later.gtids() : null), stale, gap)
                .knowing(upstream, List.of());
    }

    static Opening elsewhere(Upstream upstream, LogPosition position, Start.Elsewhere start) {
        upstream.visibility().awaitLogged();
        return blank(upstream, position.applying(""), start.notes(), null).knowing(upstream, start.history());
    }

    /** The saved definitions may stem from DDL that the server has lost. */
    static Opening forked(Upstream upstream, LogPosition position, Map<String, String> stale, Change.Fork fork) {
        Opening opening = elsewhere(upstream, position, new Start.Elsewhere(position.save(), stale, List.of()));
        return new Opening(opening.position, opening.notebook, opening.definitions, opening.formerNames, null, fork);
    }

    /** Tables that the history does not define are presumed to be as they are today, until the log says otherwise. */
    private Opening knowing(Upstream upstream, List<Start.Statement> history) {
        Map<String, String> databases = upstream.catalog().databases();
        MySqlSchema schema = new MySqlSchema(Map.of(), databases);
        DdlTranslator translator = upstream.scope().translator();
        for (Start.Statement statement : history) {
            Session session = upstream.facts().defaultSession(statement.database());
            try {
                schema = translator.apply(schema, statement.ddl(), session).schema();
            } catch (Problem.Halt unparsable) {
                Map<TableId, MySqlTable> others = new HashMap<>(schema.tables());
                translator.mentioned(schema, statement.ddl(), session).forEach(others::remove);
                schema = new MySqlSchema(others, schema.databases());
            }
        }
        definitions.adopt(schema);
        presumeOthers(upstream, false);
        return this;
    }

    static Opening resumed(Upstream upstream, LogPosition position, Map<String, String> notes) {
        Notebook notebook = new Notebook(notes);
        Definitions definitions = definitions(upstream, notebook);
        Opening opening = new Opening(
                position, notebook, definitions, new FormerNames(upstream.scope(), notes, notebook), null, null);
        Scope scope = upstream.scope();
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
            notebook.eraseAll(LogFollower.PREPARED);
            opening.presumeOthers(upstream, true);
            upstream.visibility().awaitLogged();
        }
        return opening;
    }

    private void presumeOthers(Upstream upstream, boolean owed) {
        Map<TableId, MySqlTable> today = new HashMap<>(upstream.catalog().tables());
        today.keySet().removeAll(definitions.schema().tables().keySet());
        definitions.presume(today.keySet(), today, owed);
        definitions.settle(position.place());
    }
}
