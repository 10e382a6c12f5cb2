package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.RowShaper;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TemporalKey;
import io.lockstep.writer.type.TypeMapping;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Copies the rows that the source no longer has, such as past versions, from an old table to its replacement. */
public record RetainedRowsCopier(
        ClickHouse clickHouse, ClickHouseDialect dialect, ReplicaTable old, TableSchema schema, Plan.Rebuild plan) {
    /** The plan's design, in which a column whose old values would not survive its new type is text. */
    public ReplicaTable design() {
        if (old.sharding() != null && old.sharding().incomplete()) {
            throw new Problem.Halt("Some rows of " + old.name() + " are on no shard of the cluster any more, and the"
                    + " source may not have them. Put the missing shard back, or rename the table in ClickHouse to go"
                    + " on without its old rows. Then resume.");
        }
        ReplicaTable design = plan.design();
        List<String> expressions = new ArrayList<>(design.engine().orderBy());
        expressions.removeIf(part -> design.column(Sql.unquote(part)).isPresent());
        expressions.add(design.engine().partitionBy() + ", " + design.engine().ttl());
        design.columns().forEach(column -> expressions.add(column.expression()));
        Set<String> computedFrom = SqlTokens.names(String.join(", ", expressions));
        Map<String, ReplicaColumn> origins = origins(design, false);
        TableDesigner designer = new TableDesigner(dialect);
        List<ReplicaColumn> columns = new ArrayList<>(design.columns());
        columns.replaceAll(column -> {
            ReplicaColumn before = origins.get(column.name());
            Column source = schema.column(column.name()).orElse(null);
            boolean retypable = source != null
                    && !computedFrom.contains(column.name())
                    && designer.override(schema, source).isEmpty();
            if (before == null || !retypable || converts(before, column)) {
                return column;
            }
            boolean nullable = column.parsed().nullable()
                    || (before.parsed().nullable() && !design.keyColumns().contains(column.name()));
            return new ReplicaColumn(column.name(), nullable ? "Nullable(String)" : "String");
        });
        return design.with(columns);
    }

    /**
     * How the rows get into the table that was made of that design. Nothing is carried where a row's new key is not
     * known, or where a value would not arrive as it is: wrong rows are worse than none.
     *
     * @param shaper for a new filter or mask. The rows are then copied at once, or {@link Unshapeable} is thrown. Without
     *     one, a new mask empties its column, and a new filter lets no row through.
     */
    public CarryOver into(ReplicaTable successor, @Nullable RowShaper shaper) {
        boolean hidesRows = schema.shaping().narrows(earlier());
        boolean shapes = shaper != null && exists() && !hasNoRow("");
        Bookkeeping bookkeeping =
                Bookkeeping.of(successor, schema, dialect.layout()).orElseThrow();
        Map<String, ReplicaColumn> origins = origins(successor, shapes);
        Map<String, String> values = new LinkedHashMap<>();
        origins.forEach((name, before) -> values.put(name, quote(before.name())));
        if (schema.keyless() && !old.keyColumns().isEmpty()) {
            String oldKey = "formatRow('RowBinary', " + quote(new TreeSet<>(old.keyColumns())) + ")";
            values.putIfAbsent(bookkeeping.rowId(), "reinterpretAsUInt128(sipHash128(" + oldKey + "))");
        }
        List<String> keyColumns = storedKey(successor);
        if ((hidesRows && !shapes)
                || !allConvert(origins, successor)
                || !old.versioned()
                || !values.containsKey(bookkeeping.version())
                || !values.keySet().containsAll(keyColumns)) {
            if (shapes) {
                throw Unshapeable.refusal(old.name(), "they do not fit the table that replaces it");
            }
            return new CarryOver(List.of(), hasNoRow(""));
        }
        List<String> key = keyColumns.stream().map(values::get).toList();
        boolean sameKey =
                Set.copyOf(key).equals(storedKey(old).stream().map(Sql::quote).collect(toSet()));
        String version = quote(old.engine().version());
        // Under another key, or if their successor is left out, a row's old versions would no longer be replaced.
        boolean replaced = sameKey && !hidesRows && Collections.disjoint(hidden(), old.keyColumns());
        String from = " FROM " + quote(old.name()) + (replaced ? "" : " FINAL") + " WHERE (" + version + " <= "
                + RowMetadata.HIGHEST_ADOPTABLE
                + (schema.keyless() ? " OR " + version + " >= " + RowMetadata.RETIRED : "") + ")";
        origins.forEach((name, before) -> {
            ReplicaColumn now = successor.column(name).orElseThrow();
            TemporalKey.of(schema, name, before, dialect)
                    .filter(retyped -> !before.type().equals(now.type()))
                    .ifPresent(retyped -> values.put(name, retyped.convertedFor(now)));
        });
        List<Step> steps = List.of();
        if (shapes) {
            new ShapedRowsCopier(this, requireNonNull(shaper), successor).copy(values, from);
        } else {
            steps = List.of(
                    Step.insertSelect(successor.name(), values.keySet(), String.join(", ", values.values()) + from));
        }
        boolean tooHigh =
                !schema.keyless() && !hasNoRow(" FINAL WHERE " + version + " > " + RowMetadata.HIGHEST_ADOPTABLE);
        // Under another key, a row of the source may take the place of one that was kept.
        return new CarryOver(steps, !tooHigh && (sameKey || schema.keyless() || holdsOldKey(key)));
    }

    /** The step that adds the rows which a successor with the same key lacks. Empty if a value would change. */
    public Optional<Step> addMissingTo(ReplicaTable successor) {
        Map<String, ReplicaColumn> origins = origins(successor, false);
        boolean fits = !schema.keyless()
                && successor.keyColumns().equals(old.keyColumns())
                && origins.containsKey(successor.engine().version())
                && origins.keySet().containsAll(schema.key())
                && allConvert(origins, successor);
        String key = "toString(tuple(" + quote(schema.key()) + "))";
        String missing = quote(origins.keySet()) + " FROM " + quote(old.name()) + " FINAL WHERE " + key
                + " NOT IN (SELECT " + key + " FROM " + quote(successor.name()) + ")";
        return fits ? Optional.of(Step.insertSelect(successor.name(), origins.keySet(), missing)) : Optional.empty();
    }

    /** The steps that put all the old rows into a table of this name. */
    public List<Step> copyTo(TableId name) {
        ClickHouseDdl ddl = new ClickHouseDdl(dialect.layout().cluster());
        List<String> stored = old.storedColumns();
        Step copy = Step.insertSelect(name, stored, quote(stored) + " FROM " + quote(old.name()));
        return List.of(ddl.createDatabase(name.namespace()), ddl.create(old.named(name)), copy);
    }

    /** It is {@code complete} if every old row is sure to have its place. */
    public record CarryOver(List<Step> steps, boolean complete) {}

    private static List<String> storedKey(ReplicaTable table) {
        return table.storedColumns().stream()
                .filter(table.keyColumns()::contains)
                .toList();
    }

    private boolean allConvert(Map<String, ReplicaColumn> origins, ReplicaTable successor) {
        return origins.entrySet().stream()
                .allMatch(it ->
                        converts(it.getValue(), successor.column(it.getKey()).orElseThrow()));
    }

    private boolean holdsOldKey(List<String> key) {
        return old.keyColumns().stream()
                .filter(name -> old.column(name).isPresent())
                .map(Sql::quote)
                .allMatch(key::contains);
    }

    /** Whether a new filter or mask hides something that the old rows may hold. */
    public boolean hidesAny() {
        return schema.shaping().narrows(earlier()) || !hidden().isEmpty();
    }

    Shaping earlier() {
        return requireNonNullElse(plan.earlier(), schema.shaping());
    }

    /** The old columns whose values a new mask hides. */
    Set<String> hidden() {
        return plan.renames().entrySet().stream()
                .filter(names ->
                        schema.shaping().hidesMore(names.getValue(), earlier().mask(names.getKey())))
                .map(Map.Entry::getKey)
                .collect(toSet());
    }

    /** A mask cannot be undone, so one that has changed leaves a key unknown, and the values for a new mask too. */
    private boolean isLost(String before, String now, boolean shapes) {
        String mask = earlier().mask(before);
        return schema.shaping().hidesMore(now, mask)
                ? !shapes || !mask.isEmpty()
                : schema.key().contains(now) && !schema.shaping().mask(now).equals(mask);
    }

    /** The old column behind each stored one of the successor that has any. */
    private Map<String, ReplicaColumn> origins(ReplicaTable successor, boolean shapes) {
        Map<String, ReplicaColumn> origins = new LinkedHashMap<>();
        // A column of the user's may have been computed from one of these.
        Set<String> hidden = hidden();
        for (ReplicaColumn before : old.columns()) {
            boolean own = !plan.renames().containsValue(before.name());
            Optional.ofNullable(plan.renames().getOrDefault(before.name(), own ? before.name() : null))
                    .flatMap(successor::column)
                    .filter(now -> now.stored() && !isLost(before.name(), now.name(), shapes))
                    .filter(now -> Collections.disjoint(SqlTokens.names(before.expression()), hidden))
                    .ifPresent(now -> origins.put(now.name(), before));
        }
        return origins;
    }

    /** Whether every old value survives the new type. Where the types leave that open, the values are tested. */
    private boolean converts(ReplicaColumn from, ReplicaColumn to) {
        boolean asText = to.parsed().bare() instanceof ReplicaType.StringType
                && (to.parsed().nullable() || !from.parsed().nullable());
        if (asText || TypeMapping.convertsExactly(from.parsed(), to.parsed(), new ColumnType.Date(false))) {
            return true;
        }
        String value = quote(from.name());
        String returned = "CAST(accurateCast(" + value + ", " + literal(to.type()) + "), " + literal(from.type()) + ")";
        return hasNoRow(" WHERE formatRow('RowBinary', " + returned + ") != formatRow('RowBinary', " + value + ")");
    }

    /** False while earlier steps of the plan are yet to rename it. */
    private boolean exists() {
        return clickHouse.value(old.countNamed(old.name())).equals("1");
    }

    /**
     * False where that cannot be told: a value does not convert, or earlier steps of the plan are yet to rename the
     * table or its columns.
     */
    private boolean hasNoRow(String clauses) {
        try {
            return exists() && !clickHouse.hasRows("SELECT 1 FROM " + quote(old.name()) + clauses + " LIMIT 1");
        } catch (StatementRejected unknown) {
            return false;
        }
    }
}
