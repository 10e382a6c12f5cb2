package io.lockstep.source.mysql.stream;

import io.lockstep.config.Policies;
import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.mysql.schema.MySqlState;
import io.lockstep.source.mysql.schema.RenamedExclusions;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.BinlogFiles.Resumption;
import io.lockstep.source.mysql.server.BinlogPosition;
import io.lockstep.source.mysql.server.CaptureScope;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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

    /**
     * Where the stream can really start: the position may have been purged, or lost in a failover.
     *
     * @param knownGap why the last stream found that the binlog does not go on from its position, if it did
     */
    public static BinlogStart find(
            MySqlInstance mysql, StreamStart start, @Nullable String knownGap, Policies policies) {
        BinlogStart found = choose(mysql, start, knownGap, policies);
        UnloggedReplication.remember(mysql, found.state);
        return found;
    }

    private static BinlogStart choose(
            MySqlInstance mysql, StreamStart start, @Nullable String knownGap, Policies policies) {
        Map<String, String> saved = start.sourceState();
        if (start instanceof StreamStart.Fresh) {
            return atEnd(mysql, saved, null);
        }
        Position asked = start instanceof StreamStart.Resume resume
                ? resume.position()
                : ((StreamStart.Elsewhere) start).position();
        BinlogPosition wanted = BinlogPosition.load(asked.fields());
        String cause = start instanceof StreamStart.Resume && UnloggedReplication.happened(mysql, saved, wanted)
                ? "it has been a replica with log_slave_updates off"
                : knownGap;
        Resumption resumption =
                cause == null ? mysql.binlogs().resumeFrom(wanted) : new Resumption.Lost(cause + " since " + wanted);
        if (resumption instanceof Resumption.Lost lost) {
            String gap = "Changes on " + mysql.server() + " can no longer be read: " + lost.reason() + ".";
            if (policies.onLogGap() == Policies.OnLogGap.HALT) {
                throw new Problem.Halt(gap + " Set on.log.gap to copy, which copies every table again.");
            }
            return atEnd(mysql, saved, gap);
        }
        Resumption.Found found = (Resumption.Found) resumption;
        if (found.fork() == null && start instanceof StreamStart.Resume) {
            return resumed(mysql, found.position(), saved);
        }
        // After a fork, the known definitions may stem from DDL that the server has lost.
        List<StreamStart.LoggedDdl> ddl =
                found.fork() == null && start instanceof StreamStart.Elsewhere other ? other.history() : List.of();
        mysql.visibility().awaitLogged();
        return rebuilt(mysql, found.position().applying(""), saved, ddl, null, found.fork());
    }

    /** At a saved position. Tables that the filter newly includes are read from the catalog. */
    private static BinlogStart resumed(MySqlInstance mysql, BinlogPosition position, Map<String, String> saved) {
        CaptureScope scope = mysql.scope();
        MySqlState state = new MySqlState(saved);
        SchemaHistory history = new SchemaHistory(state, mysql.binlogs());
        RenamedExclusions exclusions = new RenamedExclusions(scope, saved, state);
        // Earlier releases saved the definitions of MERGE tables.
        List<TableId> leftOut = history.tables().values().stream()
                .filter(table -> !scope.includes(table.id()) || MySqlTable.isMerge(table.engine()))
                .map(MySqlTable::id)
                .toList();
        if (!leftOut.isEmpty()) {
            history.adopt(history.schema().without(Set.copyOf(leftOut)::contains));
        }
        history.hidden().stream()
                .map(Change.HiddenTable::table)
                .filter(id -> !scope.includes(id) || mysql.catalog().denial(id).isEmpty())
                .forEach(history.unreadable()::remove);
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
    static BinlogStart atEnd(MySqlInstance mysql, Map<String, String> stale, @Nullable String gap) {
        BinlogPosition end = mysql.binlogs().end();
        mysql.visibility().awaitLogged();
        BinlogPosition later = mysql.binlogs().end();
        return rebuilt(
                mysql, end.with(later.place() == end.place() ? later.gtids() : null), stale, List.of(), gap, null);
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
                schema = schema.without(translator.mentioned(schema, statement.ddl(), session)::contains);
            }
        }
        return schema;
    }
}
