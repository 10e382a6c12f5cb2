package io.lockstep.ddl.apply;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.lockstep.ddl.lex.SqlMode;
import io.lockstep.ddl.parse.CharsetSpec;
import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.parse.DdlStatement;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.ddl.schema.Undecidable;
import io.lockstep.model.Change;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Applies one statement to a schema, and gathers what it does to the replicated tables. */
public final class SchemaEdit {
    private final MySqlSchema before;
    private final DdlSession session;
    private final Predicate<TableId> replicated;
    private final BiPredicate<TableId, String> replicatedColumn;
    private final Function<MySqlTable, TableSchema> schemas;
    private final Map<TableId, MySqlTable> tables;
    private final Map<String, String> databases;
    private final List<SchemaChange> changes = new ArrayList<>();
    private final Set<TableId> unknown = new LinkedHashSet<>();

    public SchemaEdit(
            MySqlSchema before,
            DdlSession session,
            Predicate<TableId> replicated,
            BiPredicate<TableId, String> replicatedColumn,
            Function<MySqlTable, TableSchema> schemas) {
        this.before = before;
        this.session = session;
        this.replicated = replicated;
        this.replicatedColumn = replicatedColumn;
        this.schemas = schemas;
        this.tables = new TreeMap<>(MySqlSchema.BY_NAME);
        this.tables.putAll(before.tables());
        this.databases = new HashMap<>(before.databases());
    }

    public DdlOutcome apply(DdlStatement statement) {
        if (statement instanceof DdlStatement.CreateTable create) {
            create(create.table(), create.ifMissing(), () -> created(create));
        } else if (statement instanceof DdlStatement.CreateLike like) {
            create(like.table(), like.ifMissing(), () -> definition(like.original())
                    .copy(like.table(), List.of()));
        } else if (statement instanceof DdlStatement.AlterTable alter) {
            alter(alter.table(), alter.clauses());
        } else if (statement instanceof DdlStatement.RenameTables rename) {
            rename(rename.steps());
        } else if (statement instanceof DdlStatement.DropTables drop) {
            drop.tables().forEach(this::drop);
        } else if (statement instanceof DdlStatement.TruncateTable truncate && tables.containsKey(truncate.table())) {
            changes.add(new SchemaChange.Truncate(truncate.table()));
        } else if (statement instanceof DdlStatement.RepairTables repair) {
            repair.tables().stream()
                    .filter(id ->
                            tables.containsKey(id) && !definition(id).engine().equalsIgnoreCase("InnoDB"))
                    .forEach(id -> changes.add(new Change.RequestBackfill(id, "REPAIR TABLE may have removed rows")));
        } else {
            database(statement);
        }
        return new DdlOutcome(
                new MySqlSchema(tables, databases),
                List.copyOf(changes),
                tables.values().stream()
                        .filter(table -> !table.equals(before.tables().get(table.id())))
                        .toList(),
                before.tables().keySet().stream()
                        .filter(id -> !tables.containsKey(id))
                        .sorted(MySqlSchema.BY_NAME)
                        .toList(),
                unknown.stream().filter(replicated).toList());
    }

    /** MySQL rewrites some CREATE statements for its log, and in ANSI mode it then leaves out the table's options. */
    private MySqlTable created(DdlStatement.CreateTable create) {
        boolean hasOptions = create.clauses().stream()
                .anyMatch(clause -> clause instanceof Clause.SetEngine || clause instanceof Clause.DefaultCharset);
        if (SqlMode.ANSI.in(session.sqlMode()) && !hasOptions) {
            throw new Undecidable("the log may lack its engine and character set");
        }
        MySqlTable empty = new MySqlTable(create.table(), List.of(), "", "InnoDB", List.of(), List.of(), null);
        return edit(empty, create.clauses()).after();
    }

    private void database(DdlStatement statement) {
        if (statement instanceof DdlStatement.CreateDatabase create) {
            if (!create.ifMissing() || !databases.containsKey(create.name())) {
                setCollation(create.name(), create.charset());
            }
        } else if (statement instanceof DdlStatement.AlterDatabase alter) {
            if (!alter.charset().equals(CharsetSpec.INHERITED)) {
                setCollation(alter.name(), alter.charset());
            }
        } else if (statement instanceof DdlStatement.ReplaceDatabase replace) {
            database(new DdlStatement.DropDatabase(replace.name()));
            setCollation(replace.name(), replace.charset());
        } else if (statement instanceof DdlStatement.DropDatabase drop) {
            databases.remove(drop.name());
            List.copyOf(tables.keySet()).stream()
                    .filter(id -> id.namespace().equals(drop.name()))
                    .forEach(this::drop);
        }
    }

    private void setCollation(String database, CharsetSpec charset) {
        try {
            databases.put(database, charset.resolve(session::serverCollation, session));
        } catch (Undecidable unknownCharset) {
            databases.remove(database);
        }
    }

    private void create(TableId id, boolean ifMissing, Supplier<MySqlTable> definition) {
        if (ifMissing && tables.containsKey(id)) {
            return;
        }
        drop(id);
        try {
            MySqlTable table = definition.get();
            put(table);
            changes.add(new SchemaChange.Create(tableSchema(table), TableEdit.storesRows(table)));
        } catch (Undecidable undecidable) {
            unknown.add(id);
        }
    }

    private void alter(TableId id, List<Clause> clauses) {
        try {
            MySqlTable old = definition(id);
            TableEdit edit = edit(old, clauses);
            changes.addAll(edit.rowChanges(name -> replicatedColumn.test(id, name)));
            editKeys(key -> ForeignKeyEdit.followColumns(key, id, edit.columns()));
            put(edit.after());
            addAlter(tableSchema(old), edit.after(), edit.origins());
        } catch (Undecidable undecidable) {
            drop(id);
            unknown.add(id);
        }
        Clause.last(clauses, Clause.Exchange.class)
                .map(Clause.Exchange::other)
                .filter(tables::containsKey)
                .ifPresent(other ->
                        changes.add(new Change.RequestBackfill(other, "EXCHANGE PARTITION replaced its rows")));
        for (Clause.ConvertTable convert : Clause.all(clauses, Clause.ConvertTable.class)) {
            drop(convert.other());
            unknown.add(convert.other());
        }
        Clause.last(clauses, Clause.RenameTable.class)
                .filter(rename -> !rename.to().equals(id))
                .ifPresent(rename -> rename(List.of(new SchemaChange.Rename(id, rename.to()))));
    }

    /** Adds an ALTER unless the replica has nothing to do. The values of an excluded column are not in the replica. */
    private void addAlter(TableSchema old, MySqlTable table, Map<String, ColumnOrigin> all) {
        TableSchema schema = tableSchema(table);
        List<ColumnOrigin> origins = schema.names().stream()
                .map(name -> requireNonNull(all.get(name)))
                .map(origin -> isExcluded(origin, old) ? new ColumnOrigin.Computed() : origin)
                .toList();
        if (!schema.equals(old)
                || !origins.equals(
                        old.names().stream().map(ColumnOrigin.Kept::new).toList())) {
            changes.add(new SchemaChange.Alter(schema, origins));
        }
    }

    private static boolean isExcluded(ColumnOrigin origin, TableSchema old) {
        if (origin instanceof ColumnOrigin.Kept kept) {
            return old.column(kept.name()).isEmpty();
        }
        return origin instanceof ColumnOrigin.Converted from
                && old.column(from.name()).isEmpty();
    }

    private void rename(List<SchemaChange.Rename> steps) {
        // The schemas that the replica has. Under its new name, a table may have other columns excluded.
        Map<TableId, TableSchema> moved = new LinkedHashMap<>();
        Deque<TableId> destinations = destinations(steps);
        for (SchemaChange.Rename step : steps) {
            TableId destination = destinations.pop();
            if (movesNoTable(step)) {
                continue;
            }
            TableSchema schema = moved.remove(step.from());
            drop(step.to());
            moved.remove(step.to());
            if (!replicated.test(destination)) {
                drop(step.from());
            }
            MySqlTable table = tables.remove(step.from());
            unknown.remove(step.from());
            if (table == null) {
                unknown.add(step.to());
            } else {
                changes.add(step);
                moved.put(step.to(), (schema == null ? tableSchema(table) : schema).renamed(step.to()));
                List<MySqlForeignKey> keys = table.foreignKeys().stream()
                        .map(key -> ForeignKeyEdit.followTableName(key, step.from(), step.to()))
                        .toList();
                tables.put(step.to(), table.copy(step.to(), keys));
            }
            editKeys(key -> key.parent().equals(step.from()) ? key.withParent(step.to(), key.parentColumns()) : key);
        }
        moved.forEach((id, schema) -> addAlter(
                schema,
                definition(id),
                definition(id).columns().stream()
                        .map(MySqlColumn::name)
                        .collect(Collectors.toMap(name -> name, ColumnOrigin.Kept::new))));
    }

    /** No table can take a name that is in use. MariaDB logs the step of a temporary table, or of a missing one under IF EXISTS. */
    private boolean movesNoTable(SchemaChange.Rename step) {
        return session.mariaDb()
                && tables.containsKey(step.to())
                && replicated.test(step.from())
                && !tables.containsKey(step.from());
    }

    /** For each step, the name that its table has after the last. */
    private static Deque<TableId> destinations(List<SchemaChange.Rename> steps) {
        Deque<TableId> destinations = new ArrayDeque<>();
        Map<TableId, TableId> movedOn = new HashMap<>();
        for (int i = steps.size() - 1; i >= 0; i--) {
            SchemaChange.Rename step = steps.get(i);
            destinations.push(requireNonNullElse(movedOn.remove(step.to()), step.to()));
            movedOn.put(step.from(), destinations.getFirst());
        }
        return destinations;
    }

    private void drop(TableId id) {
        if (tables.remove(id) != null) {
            changes.add(new SchemaChange.Drop(id));
        }
    }

    private void put(MySqlTable table) {
        tables.put(table.id(), table);
        editKeys(key -> tables.containsKey(key.parent())
                ? ForeignKeyEdit.withParentColumns(key, definition(key.parent()))
                : key);
    }

    private void editKeys(UnaryOperator<MySqlForeignKey> edit) {
        tables.replaceAll((id, table) -> table.foreignKeys().isEmpty()
                ? table
                : table.copy(id, table.foreignKeys().stream().map(edit).toList()));
    }

    private TableEdit edit(MySqlTable table, List<Clause> clauses) {
        return new TableEdit(table, clauses, () -> lookUp(databases, table.id().namespace()), session);
    }

    private MySqlTable definition(TableId id) {
        return lookUp(tables, id);
    }

    private static <K, V> V lookUp(Map<K, V> definitions, K name) {
        return Optional.ofNullable(definitions.get(name))
                .orElseThrow(() -> new Undecidable(name + " has no definition"));
    }

    private TableSchema tableSchema(MySqlTable table) {
        return schemas.apply(table);
    }
}
