package io.lockstep.source.mysql.schema;

import static java.util.stream.Collectors.toMap;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.apply.DdlOutcome;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Change;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.mysql.binlog.QueryEvent;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns statements into schema changes. Where it cannot be sure of a table, it asks the catalog and owes the table. */
public final class MySqlDdlHandler {
    private static final Logger LOG = LoggerFactory.getLogger(MySqlDdlHandler.class);
    private static final int READ_ONE_BY_ONE = 20;

    private final MySqlInstance upstream;
    private final SchemaHistory history;
    private final RenamedExclusions exclusions;
    private final List<Pattern> ignored;
    private final DdlTranslator translator;
    private CascadingKeys cascades;
    private boolean skipOnce;

    public MySqlDdlHandler(
            MySqlInstance upstream,
            SchemaHistory definitions,
            RenamedExclusions formerNames,
            List<Pattern> ignored,
            boolean skipOnce) {
        this.upstream = upstream;
        this.history = definitions;
        this.exclusions = formerNames;
        this.ignored = ignored;
        this.skipOnce = skipOnce;
        this.translator = upstream.scope().translator();
        this.cascades = upstream.cascades(definitions.schema().tables());
    }

    public CascadingKeys cascades() {
        return cascades;
    }

    public List<TableSchema> schemas() {
        return history.schema().tables().values().stream()
                .map(cascades::schema)
                .sorted(Comparator.comparing(shape -> shape.id().toString()))
                .toList();
    }

    public boolean isDml(QueryEvent.LoggedStatement statement) {
        return translator.isDml(statement.sql(), statement.session());
    }

    /** The tables that DML, logged as a statement, may have changed. */
    public Collection<TableId> targets(QueryEvent.LoggedStatement dml, Instant committed) {
        MySqlSchema schema = history.schema();
        List<TableId> named = translator.apply(schema, dml.sql(), dml.session()).changes().stream()
                .map(change -> ((Change.RequestBackfill) change).table())
                .toList();
        return !named.isEmpty() && upstream.catalog().mayHaveRunPrograms(committed)
                ? schema.tables().keySet()
                : named;
    }

    /** @throws Problem.Halt if the statement cannot be followed and may not be passed over */
    public List<SchemaChange> handle(QueryEvent.LoggedStatement statement) {
        MySqlSchema before = history.schema();
        TableFilter filter = upstream.scope().filter();
        if (!exclusions.learn(statement, before)) {
            return translate(statement);
        }
        Map<TableId, List<String>> told = new HashMap<>();
        before.tables()
                .forEach((id, table) -> told.put(
                        id,
                        table.tableSchema(column -> filter.includes(id, column)).names()));
        return withoutNewlyExcluded(told, translate(statement));
    }

    /**
     * Where names were swapped, a column that the replica has may be left out now, though the statement did not drop
     * it.
     */
    private List<SchemaChange> withoutNewlyExcluded(Map<TableId, List<String>> told, List<SchemaChange> changes) {
        for (SchemaChange change : changes) {
            if (change instanceof SchemaChange.Create create) {
                told.put(create.schema().id(), create.schema().names());
            } else if (change instanceof SchemaChange.Alter alter) {
                told.put(alter.schema().id(), alter.schema().names());
            } else if (change instanceof SchemaChange.Rename rename) {
                told.put(rename.to(), told.getOrDefault(rename.from(), List.of()));
            }
        }
        return Stream.concat(
                        changes.stream(),
                        schemas().stream()
                                .filter(shape -> !shape.names().equals(told.get(shape.id())))
                                .map(MySqlDdlHandler::keeping))
                .toList();
    }

    private static SchemaChange keeping(TableSchema shape) {
        return new SchemaChange.Alter(
                shape,
                shape.names().stream().<ColumnOrigin>map(ColumnOrigin.Kept::new).toList());
    }

    private List<SchemaChange> translate(QueryEvent.LoggedStatement statement) {
        boolean ignore = ignored.stream()
                .anyMatch(pattern -> pattern.matcher(statement.sql()).find());
        MySqlSchema before = history.schema();
        List<TableId> mentioned = translator.mentioned(before, statement.sql(), statement.session());
        DdlOutcome outcome;
        try {
            outcome = translator.apply(before, statement.sql(), statement.session());
        } catch (Problem.Halt unparsable) {
            if (!ignore && !skipOnce) {
                throw unparsable;
            }
            skipOnce &= ignore;
            LOG.warn("Passing over a statement that cannot be followed. Copying again what it names: {}", mentioned);
            Set<TableId> names = new LinkedHashSet<>(mentioned);
            upstream.catalog().names().stream()
                    .filter(id -> !before.tables().containsKey(id))
                    .forEach(names::add);
            return reload(names, "a statement on it was passed over");
        }
        Set<TableId> touched = touched(outcome);
        Set<TableId> unsettled = history.provisional();
        if (!Collections.disjoint(mentioned, unsettled)
                || outcome.changed().stream().map(MySqlTable::id).anyMatch(unsettled::contains)) {
            // DDL may do nothing to a definition from the future. Without that definition, it shows.
            Map<TableId, MySqlTable> settled = new HashMap<>(before.tables());
            settled.keySet().removeAll(unsettled);
            touched.addAll(touched(translator.apply(
                    new MySqlSchema(settled, before.databases()), statement.sql(), statement.session())));
            if (!touched.isEmpty() || !outcome.changes().isEmpty()) {
                touched.addAll(mentioned);
                return reload(touched, "its definition before a statement on it is not known");
            }
        } else if ((ignore || !statement.reliable())
                && !(touched.isEmpty() && outcome.changes().isEmpty())) {
            touched.addAll(mentioned);
            return reload(touched, "a statement on it was passed over");
        }
        return apply(outcome);
    }

    private static Set<TableId> touched(DdlOutcome outcome) {
        Set<TableId> touched = new LinkedHashSet<>(outcome.removed());
        outcome.changed().forEach(table -> touched.add(table.id()));
        touched.addAll(outcome.unknown());
        return touched;
    }

    private List<SchemaChange> apply(DdlOutcome outcome) {
        Set<TableId> followed = history.schema().tables().keySet();
        history.adopt(outcome.schema());
        List<SchemaChange> changes = new ArrayList<>(outcome.changes());
        changes.addAll(presume(outcome.unknown(), "a statement did not tell its definition"));
        return withForeignKeys(followed, changes);
    }

    /** Of tables that seem to differ from their definitions, resettles those that do. */
    public List<SchemaChange> reloadIfChanged(List<TableId> suspects) {
        Map<TableId, MySqlTable> found = read(suspects);
        List<TableId> moved = suspects.stream()
                .filter(id -> !history.table(id)
                        .map(MySqlTable::columns)
                        .equals(Optional.ofNullable(found.get(id)).map(MySqlTable::columns)))
                .toList();
        return moved.isEmpty() ? List.of() : reload(moved, "it changed with no statement in the log");
    }

    /** Takes the tables as the catalog has them now, and owes them. */
    public List<SchemaChange> reload(Collection<TableId> names, String reason) {
        Set<TableId> followed = history.schema().tables().keySet();
        return withForeignKeys(followed, presume(names, reason));
    }

    private List<SchemaChange> presume(Collection<TableId> names, String reason) {
        if (names.isEmpty()) {
            return List.of();
        }
        Map<TableId, MySqlTable> before = history.schema().tables();
        Map<TableId, MySqlTable> found = read(names);
        history.assume(names, found, true);
        // A copy may begin before the feed meets the rows that it will pass over.
        upstream.visibility().awaitLogged();
        List<SchemaChange> changes = new ArrayList<>();
        for (TableId id : names) {
            Optional<TableSchema> old = Optional.ofNullable(before.get(id)).map(upstream.scope()::schema);
            Optional<TableSchema> now = Optional.ofNullable(found.get(id)).map(upstream.scope()::schema);
            if (now.isEmpty()) {
                upstream.catalog().requireReadable(id);
            }
            if (old.isPresent() && old.equals(now)) {
                changes.add(new Change.RequestBackfill(id, reason));
            } else {
                old.ifPresent(shape -> changes.add(new SchemaChange.Drop(id)));
                now.ifPresent(shape -> changes.add(new SchemaChange.Create(shape, false)));
            }
        }
        return changes;
    }

    private Map<TableId, MySqlTable> read(Collection<TableId> names) {
        upstream.visibility().awaitDelivered();
        if (names.size() > READ_ONE_BY_ONE) {
            return upstream.catalog().tables();
        }
        return names.stream()
                .flatMap(id -> upstream.catalog().table(id).stream())
                .collect(toMap(MySqlTable::id, table -> table));
    }

    /** Gives new shapes their foreign keys, and adds an ALTER for each table of which only those have changed. */
    private List<SchemaChange> withForeignKeys(Set<TableId> before, List<SchemaChange> changes) {
        Map<TableId, List<ForeignKey>> told = new HashMap<>();
        before.forEach(id -> told.put(id, cascades.keys(id)));
        cascades = upstream.cascades(history.schema().tables());
        List<SchemaChange> all = new ArrayList<>();
        for (SchemaChange change : changes) {
            if (change instanceof SchemaChange.Create create) {
                all.add(new SchemaChange.Create(tell(create.schema(), told), create.empty()));
            } else if (change instanceof SchemaChange.Alter alter) {
                all.add(new SchemaChange.Alter(tell(alter.schema(), told), alter.origins()));
            } else {
                if (change instanceof SchemaChange.Rename rename) {
                    told.put(rename.to(), told.getOrDefault(rename.from(), List.of()));
                }
                all.add(change);
            }
        }
        history.schema().tables().forEach((id, table) -> {
            RemoteEngines.refuse(table);
            if (!cascades.keys(id).equals(told.get(id))) {
                all.add(keeping(cascades.schema(table)));
            }
        });
        return all;
    }

    private TableSchema tell(TableSchema bare, Map<TableId, List<ForeignKey>> told) {
        TableSchema shape = cascades.withKeys(bare);
        told.put(shape.id(), shape.foreignKeys());
        return shape;
    }
}
