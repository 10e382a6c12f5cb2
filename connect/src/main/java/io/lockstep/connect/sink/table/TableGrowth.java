package io.lockstep.connect.sink.table;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.connect.sink.envelope.BadRecord;
import io.lockstep.model.Column;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.Planner;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.DefaultValues;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.TypeMapping;
import io.lockstep.writer.type.UnfitValue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Says what a replica table must look like to take the rows of one schema too. Pure.
 *
 * @param defaults the source's, which stand in where an older row has no value for a column
 */
record TableGrowth(ClickHouseDialect dialect, TableSchema schema, Map<String, Object> defaults) {
    /** The daemon's design, with the defaults. */
    ReplicaTable design(TableId name) {
        ReplicaTable design = new Planner(dialect).design(name, schema);
        return design.with(design.columns().stream().map(this::withDefault).toList());
    }

    /** The table itself if it will do. */
    ReplicaTable grown(ReplicaTable table) {
        Bookkeeping bookkeeping = requireUsable(table);
        List<ReplicaColumn> columns = new ArrayList<>(table.columns());
        int next = 0;
        for (ReplicaColumn wanted : design(table.name()).columns()) {
            Column column = schema.column(wanted.name()).orElse(null);
            ReplicaColumn actual = table.column(wanted.name()).orElse(null);
            if (actual == null && column != null) {
                columns.add(next++, wanted.kind().isEmpty() ? wanted.defaultingToZero() : wanted);
            } else if (actual == null
                    && Bookkeeping.fresh(schema, dialect.layout()).columns().stream()
                            .noneMatch(wanted::equals)) {
                columns.add(wanted);
            } else if (actual != null && column != null) {
                next = columns.indexOf(actual) + 1;
                columns.set(next - 1, actual.typed(typeFor(column, actual, wanted)));
            }
        }
        return sortedBy(table.with(columns), bookkeeping.key());
    }

    /** The same, with room for a value that the column's usual type does not hold. */
    ReplicaTable grown(ReplicaTable table, UnfitValue unfit) {
        Plan plan;
        try {
            plan = new Planner(dialect).widen(schema, table, unfit);
        } catch (Problem.Halt overridden) {
            throw new BadRecord(String.valueOf(overridden.getMessage()), overridden);
        }
        ReplicaTable wider = plan instanceof Plan.Rebuild rebuild ? rebuild.design() : ((Plan.InPlace) plan).result();
        String name = unfit.column().name();
        String type = wider.column(name).orElseThrow().type();
        return sortedBy(
                table.with(table.columns().stream()
                        .map(column -> column.name().equals(name) ? column.typed(type) : column)
                        .toList()),
                List.of());
    }

    /** A sorting key only grows, so that it tells rows apart by the source's old key and by its new one. */
    static ReplicaTable sortedBy(ReplicaTable table, List<String> key) {
        ReplicaTable.Engine engine = table.engine();
        List<String> orderBy = new ArrayList<>(engine.orderBy());
        List<String> sorted = orderBy.stream().map(Sql::unquote).toList();
        key.stream().filter(name -> !sorted.contains(name)).forEach(name -> orderBy.add(quote(name)));
        List<String> settings = new ArrayList<>(engine.settings());
        boolean nullable = Stream.concat(table.keyColumns().stream(), key.stream())
                .flatMap(name -> table.column(name).stream())
                .anyMatch(column -> column.parsed().nullable());
        if (nullable && settings.stream().noneMatch(setting -> setting.startsWith("allow_nullable_key"))) {
            settings.add("allow_nullable_key = 1");
        }
        ReplicaTable.Engine grown = new ReplicaTable.Engine(
                engine.version(), engine.deleted(), orderBy, engine.partitionBy(), engine.ttl(), settings);
        return new ReplicaTable(table.name(), table.uuid(), table.columns(), table.extras(), grown, table.comment());
    }

    private String typeFor(Column column, ReplicaColumn actual, ReplicaColumn wanted) {
        if (dialect.layout()
                .overrides()
                .apply(schema.id())
                .types()
                .apply(column.name())
                .isPresent()) {
            return column.nullable() ? TypeMapping.orNull(actual.type()) : actual.type();
        }
        return TypeMapping.holds(actual.parsed(), column) ? actual.type() : WiderTypes.of(actual.type(), wanted.type());
    }

    private ReplicaColumn withDefault(ReplicaColumn column) {
        Object value = defaults.get(column.name());
        return value == null
                ? column
                : DefaultValues.filled(
                                column,
                                schema.column(column.name()).orElseThrow().type(),
                                value,
                                dialect)
                        .orElse(column);
    }

    /** Throws unless the table can be made to take these rows. */
    Bookkeeping requireUsable(ReplicaTable table) {
        String fix = " Drop or rename the table, and have Debezium snapshot " + schema.id() + " again.";
        Bookkeeping bookkeeping = Bookkeeping.of(table, schema, dialect.layout())
                .filter(found -> table.unstableKeyColumns(schema, found).isEmpty())
                .orElseThrow(() -> new Problem.Halt(
                        "ClickHouse's " + table.name() + " cannot replace and delete rows: it needs a UInt64"
                                + " version and a delete column, which are not in its key and not named like a source column."
                                + fix));
        for (String name : schema.names()) {
            table.column(name).filter(column -> !column.stored()).ifPresent(column -> {
                throw new Problem.Halt("Column " + name + " is " + column.kind() + " in ClickHouse's " + table.name()
                        + ", so it cannot hold the source's values. Make it an ordinary column.");
            });
        }
        // The schema-change topic may be about to rename the column, or to drop the table.
        Stream<String> unknown =
                schema.key().stream().filter(name -> table.column(name).isEmpty());
        Stream<String> unfilled = table.keyColumns().stream()
                .filter(name -> schema.column(name).isEmpty())
                .filter(name -> table.column(name)
                        .filter(column -> column.stored()
                                && Collections.disjoint(SqlTokens.names(column.expression()), schema.names()))
                        .isPresent());
        Stream.concat(unknown, unfilled).findFirst().ifPresent(name -> {
            throw new NotYet("ClickHouse's " + table.name() + " has another key than this record: only one of them has "
                    + name + "." + fix);
        });
        return bookkeeping;
    }
}
