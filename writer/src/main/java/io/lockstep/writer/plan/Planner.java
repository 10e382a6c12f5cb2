package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.TableOwnership;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ColumnEncoder;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import io.lockstep.writer.type.UnfitValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans for a replica table as it is found: new, someone else's, changed by hand, or too narrow for a value. Pure. */
public final class Planner {
    private final ClickHouseDialect dialect;
    private final Layout layout;
    private final TableDesigner designer;
    private final ClickHouseDdl ddl;

    public Planner(ClickHouseDialect dialect) {
        this.dialect = dialect;
        this.layout = dialect.layout();
        this.designer = new TableDesigner(layout);
        this.ddl = new ClickHouseDdl(layout.cluster());
    }

    public ReplicaTable design(TableId name, TableSchema shape) {
        return designer.design(name, shape);
    }

    /** Follows an ALTER, on a table that matches {@code before}. */
    public Plan alter(TableSchema before, SchemaChange.Alter change, ReplicaTable table) {
        return new AlterPlanner(dialect, before, change, table).plan();
    }

    /**
     * The design that carries what a user added to {@code table} over to its successor; empty if nothing was added.
     *
     * @param change how the successor differs
     */
    public Optional<ReplicaTable> inheritedDesign(TableSchema before, SchemaChange.Alter change, ReplicaTable table) {
        ReplicaTable plain = design(table.name(), before);
        List<String> settings = plain.engine().settings();
        boolean added = TableOwnership.unmarked(table).columns().stream()
                        .anyMatch(column -> plain.column(column.name()).isEmpty()
                                || !column.options().isEmpty())
                || !table.extras().isEmpty()
                || !table.engine().ttl().isEmpty()
                || !table.comment().isEmpty()
                || table.engine().partitionBy().isEmpty()
                        != plain.engine().partitionBy().isEmpty()
                || table.engine().orderBy().size() != plain.engine().orderBy().size()
                || table.engine().settings().stream()
                        .anyMatch(
                                setting -> !settings.contains(setting) && !setting.equals("index_granularity = 8192"));
        if (!added) {
            return Optional.empty();
        }
        Plan plan = alter(before, change, table);
        return Optional.of(plan instanceof Plan.Rebuild rebuild ? rebuild.design() : ((Plan.InPlace) plan).result());
    }

    /** Corrects whatever contradicts the source. {@code seen} is the table as Lockstep last left it. */
    public Plan check(TableSchema shape, ReplicaTable table, ReplicaTable.@Nullable Imprint seen) {
        Optional<String> fault = fault(shape, table);
        if (fault.isPresent()) {
            Plan.Rebuild rebuild = rebuild(shape, table, fault.get());
            fault(shape, rebuild.design()).ifPresent(lasting -> {
                throw new Problem.Halt("No table for " + shape.id() + " can be made as the overrides ask: " + lasting
                        + ". Change the overrides.");
            });
            return rebuild;
        }
        AlterBuilder alteration = new AlterBuilder(ddl, table);
        String previous = null;
        for (Column column : shape.columns()) {
            ReplicaColumn actual = table.column(column.name()).orElse(null);
            if (actual == null) {
                alteration.add(new ReplicaColumn(column.name(), designer.type(shape, column)), previous);
                alteration.refill("column " + column.name() + " is missing in ClickHouse");
            } else if (!actual.stored()) {
                alteration.modify(actual.defaulting("defaultValueOfTypeName(" + literal(actual.type()) + ")"));
                alteration.refill("column " + column.name() + " is " + actual.kind() + " in ClickHouse");
            } else if (seen != null && mayHaveLostValues(column, actual, seen)) {
                alteration.refill("column " + column.name() + " is stored differently now");
            }
            previous = column.name();
        }
        if (seen != null && !seen.uuid().equals(table.uuid())) {
            alteration.refill("the table was replaced in ClickHouse");
        }
        return alteration.plan();
    }

    /** Brings the configured ALIAS columns up to date. */
    public Plan.InPlace aliases(TableSchema shape, ReplicaTable table) {
        AlterBuilder alteration = new AlterBuilder(ddl, table);
        for (ReplicaColumn alias : designer.aliases(shape)) {
            Optional<ReplicaColumn> actual = table.column(alias.name());
            if (actual.isEmpty()) {
                alteration.add(
                        alias, table.columns().get(table.columns().size() - 1).name());
            } else if (actual.get().kind().equals("ALIAS") && !actual.get().equals(alias)) {
                alteration.modify(alias);
            }
        }
        return alteration.plan();
    }

    /** Gives a column the narrowest type that holds a value which its present one does not. */
    public Plan widen(TableSchema shape, ReplicaTable table, UnfitValue unfit) {
        Column column = unfit.column();
        ReplicaColumn actual = table.column(column.name()).orElseThrow();
        if (unfit.value() != null && designer.override(shape, column).isPresent()) {
            throw new Problem.Halt(unfit.getMessage() + ", which an override asks for. Change or remove the override"
                    + " and the column, or set on.unfit.value: nearest.");
        }
        boolean nullable = unfit.value() == null || actual.parsed().nullable() || column.nullable();
        String wider = Stream.of(
                        actual.type(),
                        TypeMapping.natural(column.type(), layout.timeZone()),
                        column.type() instanceof ColumnType.Date ? TypeMapping.DAY_AS_MOMENT : "String",
                        "String")
                .map(type -> nullable ? TypeMapping.orNull(type) : type)
                .filter(type -> ColumnEncoder.of(column.type(), ReplicaType.parse(type), dialect)
                        .holds(unfit.value()))
                .findFirst()
                .orElse("Nullable(String)");
        if (table.identity().contains(column.name())
                || !TypeMapping.convertsExactly(actual.parsed(), ReplicaType.parse(wider), column.type())) {
            return rebuild(shape, table, Map.of(column.name(), wider), "column " + column.name() + " becomes " + wider);
        }
        AlterBuilder alteration = new AlterBuilder(ddl, table);
        alteration.modify(actual.typed(wider));
        return alteration.plan();
    }

    public Plan.Rebuild rebuild(TableSchema shape, ReplicaTable table, String reason) {
        return rebuild(shape, table, Map.of(), reason);
    }

    private Plan.Rebuild rebuild(TableSchema shape, ReplicaTable table, Map<String, String> forced, String reason) {
        Map<String, String> types = new HashMap<>(forced);
        for (Column column : shape.columns()) {
            table.column(column.name())
                    .filter(actual -> suits(shape, column, actual))
                    .ifPresent(actual -> types.putIfAbsent(column.name(), actual.type()));
        }
        Map<String, String> same = shape.names().stream().collect(Collectors.toMap(name -> name, name -> name));
        return new Plan.Rebuild(
                designer.redesign(shape, new TableDesigner.Heritage(table, shape, same, types)), reason, same);
    }

    /** What only a rebuild can mend. */
    private Optional<String> fault(TableSchema shape, ReplicaTable table) {
        for (Column column : shape.columns()) {
            Optional<ReplicaColumn> actual = table.column(column.name());
            if (actual.isPresent() && !suits(shape, column, actual.get())) {
                return Optional.of("column " + column.name() + " is "
                        + actual.get().type() + " in ClickHouse, which does not hold " + designer.type(shape, column));
            }
        }
        Optional<Bookkeeping> books = Bookkeeping.of(table, shape, layout);
        if (books.isEmpty()) {
            return Optional.of("it is no ReplacingMergeTree with the version, delete and row columns that it needs");
        }
        List<String> sorted =
                table.engine().orderBy().stream().map(Sql::unquote).toList();
        if (!sorted.containsAll(books.get().key(shape))) {
            return Optional.of("its sorting key " + sorted + " would merge rows that differ in "
                    + books.get().key(shape));
        }
        return table.restless(shape, books.get()).stream()
                .map(name -> "it is sorted or partitioned by " + name + ", so no row would replace another")
                .findFirst();
    }

    private boolean suits(TableSchema shape, Column column, ReplicaColumn actual) {
        Optional<String> override = designer.override(shape, column);
        if (override.isEmpty()) {
            return TypeMapping.holds(actual.parsed(), column);
        }
        if (!ReplicaType.parse(override.get()).bare().equals(actual.parsed().bare())) {
            throw new Problem.Halt("Column " + column.name() + " of " + shape.id() + " is " + actual.type()
                    + " in ClickHouse, but an override asks for " + override.get()
                    + ". Alter or drop the column in ClickHouse, or change the override.");
        }
        return actual.parsed().nullable()
                || !ReplicaType.parse(designer.type(shape, column)).nullable();
    }

    private boolean mayHaveLostValues(Column column, ReplicaColumn actual, ReplicaTable.Imprint seen) {
        String was = seen.types().getOrDefault(column.name(), actual.type());
        boolean retyped = !was.equals(actual.type())
                && !TypeMapping.convertsExactly(ReplicaType.parse(was), actual.parsed(), column.type());
        return retyped || (column.type() instanceof ColumnType.Bytes && seen.binary() != layout.binary());
    }
}
