package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ShapingComment;
import io.lockstep.writer.table.TableOwnership;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ColumnEncoder;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import io.lockstep.writer.type.UnfitValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans the DDL for a replica table: a new one, a source ALTER, drift, or a value that does not fit. Pure. */
public final class Planner {
    /** How the temporary name of a column begins, while columns swap names. */
    public static final String RENAMING = "_lockstep_renaming_";

    private final ClickHouseDialect dialect;
    private final Layout layout;
    private final TableDesigner designer;

    public Planner(ClickHouseDialect dialect) {
        this.dialect = dialect;
        this.layout = dialect.layout();
        this.designer = new TableDesigner(dialect);
    }

    public ReplicaTable design(TableId name, TableSchema schema) {
        return designer.design(name, schema);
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
        ReplicaTable.Engine base = plain.engine();
        ReplicaTable.Engine engine = table.engine();
        List<String> settings = new ArrayList<>(engine.settings());
        settings.removeIf(setting -> base.settings().contains(setting) || setting.equals("index_granularity = 8192"));
        boolean sameColumns = TableOwnership.unmarked(table).columns().stream()
                .allMatch(column -> plain.column(column.name()).isPresent()
                        && (ShapingComment.isOn(column) ? column.commented("") : column)
                                .options()
                                .isEmpty());
        boolean sameKeys = engine.partitionBy().isEmpty() == base.partitionBy().isEmpty()
                && engine.orderBy().size() == base.orderBy().size();
        boolean noClauses = table.extras().isEmpty() && (engine.ttl() + table.comment()).isEmpty();
        if (sameColumns && sameKeys && noClauses && settings.isEmpty()) {
            return Optional.empty();
        }
        Plan plan = alter(before, change, table);
        return Optional.of(
                plan instanceof Plan.Rebuild rebuild
                        ? rebuild.design()
                        // The table may have been dropped before there were shards.
                        : designer.spread(change.schema(), ((Plan.InPlace) plan).result()));
    }

    /** Rebuilds a table that the saved state does not know, and whose rows have another shaping than the schema. */
    public Plan shape(TableSchema schema, Shaping earlier, ReplicaTable table) {
        TableSchema before =
                new TableSchema(schema.id(), schema.columns(), schema.key(), schema.foreignKeys(), earlier);
        List<ColumnOrigin> origins = schema.names().stream()
                .<ColumnOrigin>map(ColumnOrigin.Kept::new)
                .toList();
        return alter(before, new SchemaChange.Alter(schema, origins), table);
    }

    /** Corrects whatever contradicts the source. {@code seen} is the table as Lockstep last left it. */
    public Plan check(TableSchema schema, ReplicaTable table, ReplicaTable.@Nullable Fingerprint seen) {
        Optional<String> reason = rebuildReason(schema, table);
        if (reason.isPresent()) {
            Plan.Rebuild rebuild = rebuild(schema, table, reason.get());
            rebuildReason(schema, rebuild.design()).ifPresent(unfixed -> {
                throw new Problem.Halt("No table for " + schema.id() + " can be made as the overrides ask: " + unfixed
                        + ". Change the overrides.");
            });
            return rebuild;
        }
        AlterBuilder alter = new AlterBuilder(layout, table);
        String previous = null;
        for (Column column : schema.columns()) {
            ReplicaColumn actual = table.column(column.name()).orElse(null);
            if (actual == null) {
                alter.add(new ReplicaColumn(column.name(), designer.type(schema, column)).defaultingToZero(), previous);
                alter.requestBackfill("column " + column.name() + " is missing in ClickHouse");
            } else if (!actual.stored()) {
                alter.modify(actual.defaulting("defaultValueOfTypeName(" + literal(actual.type()) + ")"));
                alter.requestBackfill("column " + column.name() + " is " + actual.kind() + " in ClickHouse");
            } else if (seen != null && mayHaveLostValues(column, actual, seen)) {
                alter.requestBackfill("column " + column.name() + " is stored differently now");
            }
            previous = column.name();
        }
        if (seen != null && !seen.uuid().equals(table.uuid())) {
            alter.requestBackfill("the table was replaced in ClickHouse");
        }
        return alter.plan();
    }

    /** Brings the columns that the configuration adds up to date, and the record of its shaping. */
    public Plan.InPlace aliases(TableSchema schema, ReplicaTable table) {
        AlterBuilder alter = new AlterBuilder(layout, table);
        for (ReplicaColumn alias : designer.aliases(schema)) {
            Optional<ReplicaColumn> actual = table.column(alias.name());
            if (actual.isEmpty()) {
                alter.add(alias, table.columns().get(table.columns().size() - 1).name());
            } else if (actual.get().kind().equals("ALIAS") && !actual.get().equals(alias)) {
                alter.modify(alias);
            }
        }
        String shaped = ShapingComment.of(schema.shaping());
        Bookkeeping.of(table, schema, layout)
                .flatMap(own -> table.column(own.deleted()))
                .filter(flag -> !shaped.equals(ShapingComment.isOn(flag) ? flag.comment() : ""))
                .ifPresent(flag -> alter.comment(flag, shaped));
        return alter.plan();
    }

    /** Gives a column the narrowest type that holds a value which its present one does not. */
    public Plan widen(TableSchema schema, ReplicaTable table, UnfitValue unfit) {
        Column column = unfit.column();
        ReplicaColumn actual = table.column(column.name()).orElseThrow();
        boolean key = schema.key().contains(column.name());
        if (unfit.value() != null && designer.override(schema, column).isPresent()) {
            throw new Problem.Halt(unfit.getMessage() + ", which an override asks for. Change or remove the override"
                    + " and the column"
                    + (key ? ", or two keys could become one." : ", or set on.unfit.value: nearest."));
        }
        boolean nullable = unfit.value() == null || actual.parsed().nullable() || column.nullable();
        String wider = Stream.of(
                        actual.type(),
                        TypeMapping.defaultType(column.type(), layout.timeZone()),
                        widerTime(column.type()),
                        "String")
                .map(type -> nullable ? TypeMapping.orNull(type) : type)
                .filter(type -> ColumnEncoder.of(column.type(), ReplicaType.parse(type), dialect, key)
                        .holds(unfit.value()))
                .findFirst()
                .orElse("Nullable(String)");
        if (table.keyColumns().contains(column.name())
                || !TypeMapping.convertsExactly(actual.parsed(), ReplicaType.parse(wider), column.type())) {
            return rebuild(
                    schema, table, Map.of(column.name(), wider), "column " + column.name() + " becomes " + wider);
        }
        AlterBuilder alter = new AlterBuilder(layout, table);
        alter.modify(actual.typed(wider));
        return alter.plan();
    }

    /** Finer ticks move the end of the range, and with it infinity, past a key in the last second. */
    private String widerTime(ColumnType type) {
        if (type instanceof ColumnType.Timestamp moment) {
            return TypeMapping.defaultType(new ColumnType.Timestamp(6, moment.instant()), layout.timeZone());
        }
        return type instanceof ColumnType.Date ? TypeMapping.WIDE_DATE : "String";
    }

    public Plan.Rebuild rebuild(TableSchema schema, ReplicaTable table, String reason) {
        return rebuild(schema, table, Map.of(), reason);
    }

    private Plan.Rebuild rebuild(TableSchema schema, ReplicaTable table, Map<String, String> forced, String reason) {
        Map<String, String> types = new HashMap<>(forced);
        for (Column column : schema.columns()) {
            table.column(column.name())
                    .filter(actual -> suits(schema, column, actual))
                    .ifPresent(actual -> types.putIfAbsent(column.name(), actual.type()));
        }
        Map<String, String> same = schema.names().stream().collect(Collectors.toMap(name -> name, name -> name));
        return new Plan.Rebuild(
                designer.redesign(schema, new TableDesigner.OldTable(table, schema, same, types)), reason, same);
    }

    /** What is wrong with a table that only a rebuild can fix. */
    private Optional<String> rebuildReason(TableSchema schema, ReplicaTable table) {
        if (dialect.sharded() && (table.sharding() == null || table.flaw().isPresent())) {
            return table.flaw().or(() -> Optional.of("it is not spread over the shards"));
        }
        for (Column column : schema.columns()) {
            Optional<ReplicaColumn> actual = table.column(column.name());
            if (actual.isPresent() && !suits(schema, column, actual.get())) {
                return Optional.of("column " + column.name() + " is "
                        + actual.get().type() + " in ClickHouse, which does not hold " + designer.type(schema, column));
            }
        }
        if (dialect.separateArrays() && DottedArrays.clash(schema, table)) {
            return Optional.of("ClickHouse takes its arrays with dots in their names for one Nested column");
        }
        Optional<Bookkeeping> bookkeeping = Bookkeeping.of(table, schema, layout);
        if (bookkeeping.isEmpty()) {
            return Optional.of("it is no ReplacingMergeTree with the version, delete and row columns that it needs");
        }
        Set<String> identity = Set.copyOf(bookkeeping.get().identity().key());
        if (table.sharding() != null && !table.sharding().columns().equals(identity)) {
            return Optional.of(
                    "it is spread over the shards by " + table.sharding().key() + ", and not by its key");
        }
        List<String> sorted =
                table.engine().orderBy().stream().map(Sql::unquote).toList();
        List<String> key = bookkeeping.get().key();
        if (!sorted.containsAll(key)) {
            return Optional.of("its sorting key " + sorted + " would merge rows that differ in " + key);
        }
        return table.unstableKeyColumns(schema, bookkeeping.get()).stream()
                .map(name -> "it is sorted or partitioned by " + name + ", so no row would replace another")
                .findFirst();
    }

    private boolean suits(TableSchema schema, Column column, ReplicaColumn actual) {
        Optional<String> override = designer.override(schema, column);
        if (override.isEmpty()) {
            return TypeMapping.holds(actual.parsed(), column);
        }
        if (!ReplicaType.parse(override.get()).bare().equals(actual.parsed().bare())) {
            throw new Problem.Halt("Column " + column.name() + " of " + schema.id() + " is " + actual.type()
                    + " in ClickHouse, but an override asks for " + override.get()
                    + ". Alter or drop the column in ClickHouse, or change the override.");
        }
        return actual.parsed().nullable()
                || !ReplicaType.parse(designer.type(schema, column)).nullable();
    }

    private boolean mayHaveLostValues(Column column, ReplicaColumn actual, ReplicaTable.Fingerprint seen) {
        String before = seen.types().getOrDefault(column.name(), actual.type());
        boolean retyped = !before.equals(actual.type())
                && !TypeMapping.convertsExactly(ReplicaType.parse(before), actual.parsed(), column.type());
        return retyped || (column.type() instanceof ColumnType.Bytes && seen.binary() != layout.binary());
    }
}
