package io.lockstep.writer.plan;

import static io.lockstep.writer.SampleSchemas.ID;
import static io.lockstep.writer.SampleSchemas.INT;
import static io.lockstep.writer.SampleSchemas.LAYOUT;
import static io.lockstep.writer.SampleSchemas.SOURCE;
import static io.lockstep.writer.SampleSchemas.keyed;
import static io.lockstep.writer.SampleSchemas.required;
import static java.util.stream.Collectors.joining;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnOrigin.Kept;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.SampleSchemas;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.UnfitValue;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A planner, a table of one column beside its key, and plans as short text. */
abstract class PlannerFixture {
    static final TableSchema SCHEMA = keyed(required("a", INT));
    static final ColumnType DATE = new ColumnType.Date(false);
    static final ColumnType BYTES = new ColumnType.Bytes();

    Planner planner = planner(LAYOUT);
    final ReplicaTable table = planner.design(SOURCE, SCHEMA);

    static Planner planner(Layout layout) {
        return new Planner(new ClickHouseDialect(ZoneOffset.UTC, true, true, false, layout));
    }

    void override(Layout.Overrides overrides) {
        planner = planner(SampleSchemas.layout(Layout.BinaryForm.RAW, overrides));
    }

    /** The first column stays; {@code origins} are those of the others. */
    static SchemaChange.Alter change(TableSchema after, ColumnOrigin... origins) {
        return new SchemaChange.Alter(
                after,
                Stream.concat(Stream.of(new Kept("id")), Stream.of(origins)).toList());
    }

    String alter(ReplicaTable replica, TableSchema after, ColumnOrigin... origins) {
        return summary(planner.alter(SCHEMA, change(after, origins), replica));
    }

    String widen(Column column, String type, Object value) {
        TableSchema schema = column.equals(ID) ? SCHEMA : keyed(column);
        UnfitValue unfit =
                new UnfitValue(schema, new Row(value, value), schema.names().indexOf(column.name()), type);
        return summary(planner.widen(schema, typed(type), unfit));
    }

    ReplicaTable typed(String type) {
        return with(new ReplicaColumn("a", type));
    }

    ReplicaTable with(ReplicaColumn column) {
        List<ReplicaColumn> columns = new ArrayList<>(table.columns());
        columns.replaceAll(old -> old.name().equals(column.name()) ? column : old);
        return table.with(
                Stream.concat(columns.stream(), Stream.of(column)).distinct().toList());
    }

    static ReplicaTable engine(ReplicaTable base, List<String> orderBy, String partitionBy, String ttl) {
        return new ReplicaTable(
                SOURCE,
                "",
                base.columns(),
                List.of(),
                new ReplicaTable.Engine("_version", "is_deleted", orderBy, partitionBy, ttl, List.of()),
                "");
    }

    static String summary(Plan plan) {
        if (plan instanceof Plan.InPlace inPlace) {
            Stream<String> steps = inPlace.steps().stream()
                    .map(step -> step.sql().replace("`", "").replace("ALTER TABLE app.t ", ""));
            return Stream.concat(steps, inPlace.backfillReasons().stream().map(reason -> "backfill"))
                    .collect(joining("; "));
        }
        ReplicaTable design = ((Plan.Rebuild) plan).design();
        String columns = design.columns().stream()
                .takeWhile(column -> !column.name().startsWith("_"))
                .map(ReplicaColumn::sql)
                .collect(joining(", "));
        String partition = design.engine().partitionBy();
        return ("rebuild " + columns + " ORDER BY "
                        + String.join(", ", design.engine().orderBy())
                        + (partition.isEmpty() ? "" : " PARTITION BY " + partition))
                .replace("`", "");
    }
}
