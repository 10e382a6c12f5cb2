package io.lockstep.source.mysql.schema;

import io.lockstep.config.Settings;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.Renaming;
import io.lockstep.ddl.apply.DdlOutcome;
import io.lockstep.ddl.apply.DmlTargets;
import io.lockstep.ddl.parse.StatementParser;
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
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns logged statements into schema changes, and keeps the schema history up to date. Where it cannot be sure of a
 * table's definition, it reads that from the catalog and requests a backfill.
 */
public final class MySqlDdlHandler {
    private static final Logger LOG = LoggerFactory.getLogger(MySqlDdlHandler.class);

    private static final Comparator<MySqlTable> BY_NAME =
            Comparator.comparing(table -> table.id().toString());

    private final MySqlInstance mysql;
    private final SchemaHistory history;
    private final RenamedExclusions exclusions;
    private final List<Pattern> ignored;
    private final boolean keepsPastRows;
    private final DdlTranslator translator;
    private CascadingKeys cascades;
    private boolean skipOnce;

    public MySqlDdlHandler(
            MySqlInstance mysql,
            SchemaHistory history,
            RenamedExclusions exclusions,
            Settings settings,
            boolean skipOnce) {
        this.mysql = mysql;
        this.history = history;
        this.exclusions = exclusions;
        this.ignored = settings.policies().ignoredDdl();
        this.keepsPastRows = settings.keepsPastRows();
        this.skipOnce = skipOnce;
        this.translator = mysql.scope().translator();
        this.cascades = new CascadingKeys(mysql, history.tables());
    }

    public CascadingKeys cascades() {
        return cascades;
    }

    public List<TableSchema> schemas() {
        return history.tables().values().stream()
                .sorted(BY_NAME)
                .map(cascades::schema)
                .toList();
    }

    /** The defined tables that cannot be followed now, with the cause of each. */
    public Map<TableId, String> failures() {
        Map<TableId, String> failures = new HashMap<>();
        history.tables().keySet().forEach(id -> history.failure(id).ifPresent(cause -> failures.put(id, cause)));
        return failures;
    }

    /** Throws a halt if the statement cannot be parsed and may not be skipped. */
    public List<SchemaChange> handle(QueryEvent.LoggedStatement statement) {
        history.hidden().stream()
                .map(Change.HiddenTable::table)
                .filter(id -> DdlTranslator.removes(statement.sql(), statement.session(), id))
                .forEach(history.unreadable()::remove);
        MySqlSchema before = history.schema();
        TableFilter filter = mysql.scope().filter();
        if (!exclusions.trackRenames(statement, before)) {
            return translate(statement);
        }
        // Where names were swapped, a column that the replica has may be excluded now, though it was not dropped.
        Map<TableId, List<String>> delivered = new HashMap<>();
        before.tables().forEach((id, table) -> delivered.put(id, columns(table, filter)));
        TableFilter narrowed = mysql.scope().filter();
        return withImpliedAlters(
                translate(statement), delivered, TableSchema::names, table -> columns(table, narrowed));
    }

    private static List<String> columns(MySqlTable table, TableFilter filter) {
        return table.tableSchema(column -> filter.includes(table.id(), column)).names();
    }

    /**
     * Adds an ALTER for each table in which one part of the schema has changed without any of the changes saying so.
     *
     * @param delivered that part of each table, as it was delivered before these changes
     * @param current gives that part as it is now
     */
    private <T> List<SchemaChange> withImpliedAlters(
            List<SchemaChange> changes,
            Map<TableId, List<T>> delivered,
            Function<TableSchema, List<T>> part,
            Function<MySqlTable, List<T>> current) {
        for (SchemaChange change : changes) {
            if (change instanceof SchemaChange.Create create) {
                delivered.put(create.schema().id(), part.apply(create.schema()));
            } else if (change instanceof SchemaChange.Alter alter) {
                delivered.put(alter.schema().id(), part.apply(alter.schema()));
            } else if (change instanceof SchemaChange.Rename rename) {
                delivered.put(rename.to(), delivered.getOrDefault(rename.from(), List.of()));
            }
        }
        Stream<SchemaChange> implied = history.tables().values().stream()
                .filter(table -> !current.apply(table).equals(delivered.get(table.id())))
                .sorted(BY_NAME)
                .map(table -> alterKeepingColumns(cascades.schema(table)));
        return Stream.concat(changes.stream(), implied).toList();
    }

    private static SchemaChange alterKeepingColumns(TableSchema schema) {
        Stream<ColumnOrigin> origins = schema.names().stream().map(ColumnOrigin.Kept::new);
        return new SchemaChange.Alter(schema, origins.toList());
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
            if (!ignore && !isHarmlessToSkip(statement)) {
                if (!skipOnce) {
                    throw unparsable;
                }
                skipOnce = false;
            }
            LOG.warn("Skipping a statement that cannot be followed. Copying again what it names: {}", mentioned);
            Set<TableId> names = new LinkedHashSet<>(mentioned);
            mysql.catalog().names().stream()
                    .filter(id -> !before.tables().containsKey(id))
                    .forEach(names::add);
            return reload(names, "a statement on it was skipped");
        }
        Set<TableId> touched = touched(outcome);
        Set<TableId> provisional = history.provisional();
        if (!Collections.disjoint(mentioned, provisional)
                || outcome.changed().stream().map(MySqlTable::id).anyMatch(provisional::contains)) {
            // A provisional definition may include this DDL already, which then seems to do nothing. So try without it.
            MySqlSchema confirmed = before.without(provisional::contains);
            touched.addAll(touched(translator.apply(confirmed, statement.sql(), statement.session())));
            if (!touched.isEmpty() || !outcome.changes().isEmpty()) {
                touched.addAll(mentioned);
                return reload(touched, "its definition before a statement on it is not known");
            }
        } else if ((ignore || !statement.reliable() || mayMeanTemporary(statement, mentioned))
                && !(touched.isEmpty() && outcome.changes().isEmpty())) {
            touched.addAll(mentioned);
            return reload(touched, "a statement on it was skipped");
        }
        history.adopt(outcome.schema());
        suspectTemporary(outcome);
        List<SchemaChange> changes = new ArrayList<>(outcome.changes());
        changes.addAll(readProvisionally(outcome.unknown(), "a statement did not tell its definition"));
        changes.addAll(readProvisionally(withOtherEngine(before, outcome), "a statement did not tell its engine"));
        DmlTargets.truncated(statement.sql(), statement.session()).stream()
                .flatMap(id -> new MergeTables(mysql, history).members(id, () -> table -> true).stream())
                .forEach(id -> changes.add(new Change.RequestBackfill(id, MergeTables.WRITTEN_THROUGH)));
        return withForeignKeys(before.tables().keySet(), changes);
    }

    /** A session that logs statements also logs DDL on a temporary table, which may hide a replicated one. */
    private static boolean mayMeanTemporary(QueryEvent.LoggedStatement statement, List<TableId> mentioned) {
        return statement.threadSpecific()
                && !mentioned.isEmpty()
                && StatementParser.concernsOneTable(statement.sql(), statement.session());
    }

    /** MariaDB logs the renaming of a temporary table too, though the table that this one hides keeps its name. */
    private void suspectTemporary(DdlOutcome outcome) {
        for (SchemaChange change : mysql.variables().isMariaDb() ? outcome.changes() : List.<SchemaChange>of()) {
            TableId left = change instanceof SchemaChange.Rename rename ? rename.from() : null;
            if (left != null
                    && outcome.removed().contains(left)
                    && mysql.catalog().engine(left).isPresent()) {
                history.suspect(left);
                history.suspect(((SchemaChange.Rename) change).to());
            }
        }
    }

    /**
     * The catalog and a copy make up for a statement on one table. They bring back no row that came and went meanwhile,
     * and do not tell which new name is that of something excluded or masked.
     */
    private boolean isHarmlessToSkip(QueryEvent.LoggedStatement statement) {
        TableFilter filter = mysql.scope().filter();
        return !keepsPastRows
                && StatementParser.concernsOneTable(statement.sql(), statement.session())
                && (filter.equals(filter.withoutExclusions())
                        || !Renaming.mayBeIn(statement.sql(), statement.session()));
    }

    /** The log names neither a session's default engine, nor the substitute for one that the server lacks. */
    private List<TableId> withOtherEngine(MySqlSchema before, DdlOutcome outcome) {
        return outcome.changed().stream()
                .filter(table -> {
                    MySqlTable old = before.tables().get(table.id());
                    return (old == null || !old.engine().equalsIgnoreCase(table.engine())) && hasOtherEngine(table);
                })
                .map(MySqlTable::id)
                .toList();
    }

    /** Only the engines count that decide where a logged row lands, or have no cascades and snapshots. */
    private boolean hasOtherEngine(MySqlTable table) {
        mysql.visibility().awaitDelivered();
        String engine = mysql.catalog().engine(table.id()).orElse(table.engine());
        return !engine.equalsIgnoreCase(table.engine())
                && (MySqlTable.dropsForeignKeys(table.engine())
                        || MySqlTable.dropsForeignKeys(engine)
                        || MySqlTable.isMerge(engine));
    }

    private static Set<TableId> touched(DdlOutcome outcome) {
        Set<TableId> touched = new LinkedHashSet<>(outcome.removed());
        outcome.changed().forEach(table -> touched.add(table.id()));
        touched.addAll(outcome.unknown());
        return touched;
    }

    /** Reloads those of the suspect tables whose columns in the catalog differ from their definitions, or were hidden. */
    public List<SchemaChange> reloadIfChanged(List<TableId> suspects) {
        Map<TableId, MySqlTable> found = read(suspects);
        List<TableId> changed = suspects.stream()
                .filter(id -> history.unreadable().cause(id).isPresent()
                        || !Optional.ofNullable(history.tables().get(id))
                                .map(MySqlTable::columns)
                                .equals(Optional.ofNullable(found.get(id)).map(MySqlTable::columns)))
                .toList();
        return changed.isEmpty() ? List.of() : reload(changed, "it changed with no statement in the log");
    }

    /** The table is replicated by another of its keys from now on, or as keyless. */
    public List<SchemaChange> giveUpKey(MySqlTable table) {
        LOG.warn("Two keys of {} may be alike in UTF-8, so it is rebuilt without the key {}.", table.id(), table.key());
        MySqlTable next = table.withoutKey();
        history.adopt(history.schema().with(next));
        return withForeignKeys(
                history.tables().keySet(),
                List.of(alterKeepingColumns(mysql.scope().schema(next))));
    }

    /** Takes the definitions from the catalog, and requests a backfill of each table. */
    public List<SchemaChange> reload(Collection<TableId> names, String reason) {
        Set<TableId> before = history.tables().keySet();
        return withForeignKeys(before, readProvisionally(names, reason));
    }

    private List<SchemaChange> readProvisionally(Collection<TableId> names, String reason) {
        if (names.isEmpty()) {
            return List.of();
        }
        Map<TableId, MySqlTable> before = history.tables();
        Map<TableId, MySqlTable> found = new HashMap<>(read(names));
        Set<TableId> readable = new HashSet<>(names);
        for (TableId id : names) {
            Optional<String> denial =
                    found.containsKey(id) ? Optional.empty() : mysql.catalog().denial(id);
            if (denial.isPresent()) {
                history.unreadable().add(id, denial.get());
                readable.remove(id);
                // Its replica stays as it is.
                Optional.ofNullable(before.get(id)).ifPresent(old -> found.put(id, old));
            }
        }
        history.assume(names, found, true);
        // The backfill may begin before the stream reaches the rows that it will skip, and must see them.
        mysql.visibility().awaitLogged();
        readable.forEach(history.unreadable()::remove);
        List<SchemaChange> changes = new ArrayList<>();
        for (TableId id : names) {
            Optional<TableSchema> old = Optional.ofNullable(before.get(id)).map(mysql.scope()::schema);
            Optional<TableSchema> now = Optional.ofNullable(found.get(id)).map(mysql.scope()::schema);
            if (now.isEmpty() && mysql.catalog().isMerge(id)) {
                LOG.warn("{}", MergeTables.leftOut(id));
            }
            if (old.isPresent() && old.equals(now)) {
                changes.add(new Change.RequestBackfill(id, reason));
            } else {
                old.ifPresent(schema -> changes.add(new SchemaChange.Drop(id)));
                now.ifPresent(schema -> changes.add(new SchemaChange.Create(schema, false)));
            }
        }
        return changes;
    }

    private Map<TableId, MySqlTable> read(Collection<TableId> names) {
        mysql.visibility().awaitDelivered();
        return mysql.catalog().tables(names);
    }

    /** Gives new schemas their foreign keys, and adds an ALTER for each table of which only those have changed. */
    private List<SchemaChange> withForeignKeys(Set<TableId> before, List<SchemaChange> changes) {
        Map<TableId, List<ForeignKey>> delivered = new HashMap<>();
        before.forEach(id -> delivered.put(id, cascades.keys(id)));
        cascades = new CascadingKeys(mysql, history.tables());

        List<SchemaChange> completed =
                changes.stream().map(this::withForeignKeys).toList();
        return withImpliedAlters(completed, delivered, TableSchema::foreignKeys, table -> cascades.keys(table.id()));
    }

    private SchemaChange withForeignKeys(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            return new SchemaChange.Create(cascades.withKeys(create.schema()), create.empty());
        }
        return change instanceof SchemaChange.Alter alter
                ? new SchemaChange.Alter(cascades.withKeys(alter.schema()), alter.origins())
                : change;
    }
}
