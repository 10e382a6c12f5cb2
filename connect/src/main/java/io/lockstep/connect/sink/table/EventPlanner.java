package io.lockstep.connect.sink.table;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.lockstep.config.Layout;
import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.DebeziumConnector;
import io.lockstep.connect.sink.envelope.TableAction;
import io.lockstep.connect.sink.state.PartitionState;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.connect.sink.state.TableEvent;
import io.lockstep.connect.sink.state.TableEvents;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.Planner;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Plans the steps of an event, while no task writes to its tables. Other partitions may be ahead of the event's, so a
 * table can hold rows from after it. Those have higher versions, and are left as they are.
 */
final class EventPlanner {
    private static final String SNAPSHOT = " Empty it, have Debezium snapshot the table again, and restart the task.";

    private final SinkSettings settings;
    private final Registry registry;
    private final TableEvents events;
    private final TableCopier copier;
    private final ClickHouse clickHouse;
    private final ClickHouseDdl ddl;
    private final TableEvent event;
    private final TableAction action;
    private final List<Step> steps = new ArrayList<>();
    private String loss = "";

    EventPlanner(SinkSettings settings, Registry registry, TableEvents events, TableCopier copier, TableEvent event) {
        this.settings = settings;
        this.registry = registry;
        this.events = events;
        this.copier = copier;
        this.clickHouse = copier.clickHouse();
        this.ddl = copier.ddl();
        this.event = event;
        this.action = event.action();
    }

    /** The replicas that hold the rows from before the event. A truncation may be read after a later rename. */
    List<ReplicaTable> tables() {
        CapturedName name = action.kind() == TableAction.Kind.TRUNCATE
                ? events.follow(action.table(), event.version() + 1, new ArrayList<>())
                : action.table();
        return name == null ? List.of() : registry.replicasOf(name);
    }

    /** The event with its steps. */
    TableEvent plan() {
        for (ReplicaTable table : tables()) {
            switch (action.kind()) {
                case TRUNCATE -> steps.add(deleteEarlier(table));
                case DROP -> drop(table);
                case RENAME -> rename(table);
                case COLUMNS -> changeColumns(table);
                case UNLOGGED ->
                    loss = "DDL has added or removed rows of " + action.table()
                            + " with no record of them, so ClickHouse's " + table.name() + " differs."
                            + " Make the same change there and restart the task. To pass over such statements, set ignore.ddl.regex.";
                // Its task plans a rebuild. If that has died, the record asks for one again.
                case REBUILD -> {}
            }
        }
        String keys = literal(SinkState.json(action.table())) + ", " + literal(SinkState.json(action.to()));
        if (registry.state().load(SinkState.Kind.REPEAT, "key IN (" + keys + ")", PartitionState.class).stream()
                .anyMatch(event::overtakenBy)) {
            loss = "Debezium sent DDL on " + action.table()
                    + " only after rows that followed it, so its replica may lack those." + SNAPSHOT;
        }
        return event.with(steps, loss);
    }

    private void drop(ReplicaTable table) {
        steps.addAll(
                hasLater(table, "1")
                        ? List.of(deleteEarlier(table))
                        : copier.trash().trash(table.name(), table.name()));
    }

    private void rename(ReplicaTable from) {
        TableId name = settings.replicaOf(
                action.to(), DebeziumConnector.MYSQL, action.to().usualTopic());
        if (events.follow(action.to(), event.version() + 1, new ArrayList<>()) == null) {
            drop(from);
            return;
        }
        if (name.equals(from.name())) {
            registry.claim(name, action.to());
            return;
        }
        ReplicaTable to = new ReplicaCatalog(clickHouse).describe(List.of(name)).get(name);
        if (to != null
                && (!registry.holds(to, action.to())
                        || !to.keyColumns().stream()
                                .allMatch(key -> to.column(key).isEmpty()
                                        || from.column(key).isPresent()))) {
            throw new Problem.Halt(action.table() + " was renamed, but ClickHouse has another table named " + name
                    + ". Drop that, restart the task, and have Debezium snapshot the table again.");
        }
        registry.claim(name, action.to());
        steps.add(ddl.createDatabase(name.namespace()));
        // A part that is the result of a merge may have lost an old row to a later one of the same key.
        if (hasLater(from, "NOT endsWith(_part, '_0')")
                || events.follow(action.table(), event.version() + 1, new ArrayList<>()) == null) {
            loss = "A new table took the name of " + action.table()
                    + ", and its changes were written before the rename was read. So ClickHouse's " + name
                    + " may lack rows." + SNAPSHOT;
        }
        if (to == null && !hasLater(from, "1") && copier.trash().canMove(from.name(), name)) {
            steps.addAll(copier.trash().move(from.name(), name));
            return;
        }
        Function<ReplicaTable, List<Step>> copy = into -> List.of(copier.copy(from, into, Map.of(), earlier(from)));
        if (to == null) {
            steps.add(ddl.create(from.named(name)));
            steps.addAll(copy.apply(from.named(name)));
        } else {
            steps.addAll(copier.rebuild(to, union(from, to), Map.of(), copy));
        }
        drop(from);
    }

    /** The old table's design, with room for the rows that have arrived under its new name. */
    private static ReplicaTable union(ReplicaTable from, ReplicaTable to) {
        List<ReplicaColumn> columns = new ArrayList<>(from.columns());
        columns.replaceAll(column -> to.column(column.name())
                .map(other -> column.typed(WiderTypes.of(column.type(), other.type())))
                .orElse(column));
        to.columns().stream()
                .filter(column -> from.column(column.name()).isEmpty())
                .forEach(columns::add);
        return TableGrowth.sortedBy(
                from.with(columns),
                to.engine().orderBy().stream()
                        .map(Sql::unquote)
                        .filter(key -> to.column(key).isPresent())
                        .toList());
    }

    private void changeColumns(ReplicaTable table) {
        List<String> names = table.storedColumns().stream()
                .filter(name -> !name.equals(table.engine().version())
                        && !name.equals(table.engine().deleted()))
                .toList();
        boolean later = hasLater(table, "1");
        Predicate<String> leaves =
                name -> action.drops(name) || !action.newName(name).equals(name);
        Map<String, String> kept = new LinkedHashMap<>();
        Map<String, String> assigned = new LinkedHashMap<>();
        for (String name : names) {
            String to = action.newName(name);
            if (!to.equals(name) && names.contains(to) && (later || !leaves.test(to))) {
                // Later rows have brought the new name already.
                boolean nullable = table.column(to).orElseThrow().parsed().nullable();
                assigned.put(to, nullable ? quote(name) : "assumeNotNull(" + quote(name) + ")");
            } else if (!action.drops(name)) {
                kept.put(name, to);
            }
        }
        for (String name : names) {
            ReplicaColumn column = table.column(name).orElseThrow();
            String unset = "CAST("
                    + (column.expression().isEmpty()
                            ? "defaultValueOfTypeName(" + literal(column.type()) + ")"
                            : column.expression())
                    + ", " + literal(column.type()) + ")";
            if (assigned.containsKey(name)) {
                kept.put(name, name);
            } else if (!kept.containsKey(name)
                    && later
                    && hasLater(table, "NOT (" + quote(name) + " IN (SELECT " + unset + "))")) {
                // A new column has taken the name.
                kept.put(name, name);
                assigned.put(name, unset);
            }
        }
        if (!assigned.isEmpty()) {
            String values = assigned.entrySet().stream()
                    .map(it -> quote(it.getKey()) + " = " + it.getValue())
                    .collect(joining(", "));
            String done = "SELECT count() > 0 FROM system.mutations WHERE database = "
                    + literal(table.name().namespace()) + " AND table = "
                    + literal(table.name().name()) + " AND position(command, '" + event.version()
                    + "') > 0 AND is_done";
            steps.add(new Step(
                    ddl.alter(table.name(), "UPDATE " + values + " WHERE " + earlier(table))
                            .sql(),
                    done));
        }
        alter(table, names, kept);
    }

    /** {@code kept} leads from the old name of each column that stays to its new one. */
    private void alter(ReplicaTable table, List<String> names, Map<String, String> kept) {
        names.stream()
                .filter(name -> !kept.containsKey(name) && table.keyColumns().contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new Problem.Halt(
                            "The source dropped column " + name + " of " + action.table() + ", by which ClickHouse's "
                                    + table.name()
                                    + " tells rows apart. Drop that table, restart the task, and have Debezium snapshot the table again.");
                });
        List<String> key = table.engine().orderBy().stream()
                .map(Sql::unquote)
                .filter(names::contains)
                .toList();
        List<String> staying = names.stream().filter(kept::containsKey).toList();
        SchemaChange.Alter change = new SchemaChange.Alter(
                untyped(
                        staying.stream().map(kept::get).toList(),
                        key.stream().map(kept::get).toList()),
                staying.stream().<ColumnOrigin>map(ColumnOrigin.Kept::new).toList());
        Layout layout = settings.common().layout();
        Plan plan = new Planner(clickHouse.dialect(layout)).alter(untyped(names, key), change, table);
        if (plan instanceof Plan.Rebuild rebuild) {
            Map<String, ReplicaColumn> origins = staying.stream()
                    .collect(toMap(kept::get, name -> table.column(name).orElseThrow()));
            ReplicaTable design = rebuild.design()
                    .with(rebuild.design().columns().stream()
                            .map(column ->
                                    origins.getOrDefault(column.name(), column).named(column.name()))
                            .toList());
            steps.addAll(copier.rebuild(table, registry.ownership().marked(design), kept, shadow -> List.of()));
        } else {
            steps.addAll(((Plan.InPlace) plan).steps());
        }
    }

    /** The planner keeps a column's type if that is the same before and after, whatever it is. */
    private TableSchema untyped(List<String> names, List<String> key) {
        List<Column> columns = names.stream()
                .map(name -> new Column(name, new ColumnType.Text(), false))
                .toList();
        return new TableSchema(SinkSettings.id(action.table(), DebeziumConnector.MYSQL), columns, key, List.of());
    }

    private Step deleteEarlier(ReplicaTable table) {
        return ddl.alter(table.name(), "DELETE WHERE " + earlier(table));
    }

    private String earlier(ReplicaTable table) {
        return quote(table.engine().version()) + " < " + event.version();
    }

    /** Whether a row from after the event meets the condition. */
    private boolean hasLater(ReplicaTable table, String condition) {
        return clickHouse.hasRows("SELECT 1 FROM " + quote(table.name()) + " WHERE NOT (" + earlier(table) + ") AND "
                + condition + " LIMIT 1");
    }
}
