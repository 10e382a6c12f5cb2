package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.lockstep.model.ColumnType;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Carries rows that the source no longer has, such as past versions, over to a table's replacement. */
public record RetainedRowsCopier(
        ClickHouse clickHouse, ClickHouseDialect dialect, ReplicaTable old, TableSchema shape, Plan.Rebuild plan) {
    /** The plan's design, in which a column whose old values would not survive its new type is text. */
    public ReplicaTable design() {
        ReplicaTable design = plan.design();
        Set<String> computedFrom = Sql.names(Stream.of(
                        Stream.of(design.engine().partitionBy(), design.engine().ttl()),
                        design.engine().orderBy().stream()
                                .filter(part -> design.column(Sql.unquote(part)).isEmpty()),
                        design.columns().stream().map(ReplicaColumn::expression))
                .flatMap(parts -> parts)
                .collect(joining(", ")));
        Map<String, ReplicaColumn> origins = origins(design);
        TableDesigner designer = new TableDesigner(dialect.layout());
        return design.with(design.columns().stream()
                .map(column -> {
                    ReplicaColumn was = origins.get(column.name());
                    boolean free = !computedFrom.contains(column.name())
                            && shape.column(column.name())
                                    .filter(source ->
                                            designer.override(shape, source).isEmpty())
                                    .isPresent();
                    if (was == null || !free || converts(was, column)) {
                        return column;
                    }
                    boolean nullable = column.parsed().nullable()
                            || (was.parsed().nullable() && !design.identity().contains(column.name()));
                    return new ReplicaColumn(column.name(), nullable ? "Nullable(String)" : "String");
                })
                .toList());
    }

    /**
     * How the rows get into the table that was made of that design. Nothing is carried where a row's new key is not
     * known, or where a value would not arrive as it is: wrong rows are worse than none.
     */
    public CarryOver into(ReplicaTable successor) {
        Bookkeeping books = Bookkeeping.of(successor, shape, dialect.layout()).orElseThrow();
        Map<String, ReplicaColumn> origins = origins(successor);
        Map<String, String> values = new LinkedHashMap<>();
        origins.forEach((name, was) -> values.put(name, quote(was.name())));
        if (shape.keyless() && !old.identity().isEmpty()) {
            values.putIfAbsent(
                    books.rowId(),
                    "reinterpretAsUInt128(sipHash128(formatRow('RowBinary', " + quote(new TreeSet<>(old.identity()))
                            + ")))");
        }
        List<String> placing = successor.columns().stream()
                .filter(column -> column.stored() && successor.identity().contains(column.name()))
                .map(ReplicaColumn::name)
                .toList();
        boolean exact = origins.entrySet().stream()
                .allMatch(origin -> converts(
                        origin.getValue(), successor.column(origin.getKey()).orElseThrow()));
        if (!exact
                || !old.versioned()
                || !values.containsKey(books.version())
                || !values.keySet().containsAll(placing)) {
            return new CarryOver(List.of(), hasNoRow(""));
        }
        List<String> key = placing.stream().map(values::get).toList();
        boolean sameKey = Set.copyOf(key)
                .equals(old.columns().stream()
                        .filter(column -> column.stored() && old.identity().contains(column.name()))
                        .map(column -> quote(column.name()))
                        .collect(toSet()));
        String version = quote(old.engine().version());
        // Under another key, a row's old versions would no longer be replaced.
        String from = " FROM " + quote(old.name()) + (sameKey ? "" : " FINAL") + " WHERE (" + version + " <= "
                + Adoption.HIGHEST_ADOPTABLE + (shape.keyless() ? " OR " + version + " >= " + RowMetadata.RETIRED : "")
                + ")";
        Step step = new Step("INSERT INTO " + quote(successor.name()) + " (" + quote(values.keySet()) + ") SELECT "
                + String.join(", ", values.values()) + from);
        boolean stuck = !shape.keyless() && !hasNoRow(" FINAL WHERE " + version + " > " + Adoption.HIGHEST_ADOPTABLE);
        // Under another key, a row of the source may take the place of one that was kept.
        return new CarryOver(List.of(step), !stuck && (sameKey || shape.keyless() || holdsOldKey(key)));
    }

    /** The step that adds the rows which an heir with the same key lacks. Empty if they would not arrive as they are. */
    public Optional<Step> addMissingTo(ReplicaTable heir) {
        Map<String, ReplicaColumn> origins = origins(heir);
        boolean fits = !shape.keyless()
                && heir.identity().equals(old.identity())
                && origins.containsKey(heir.engine().version())
                && origins.keySet().containsAll(shape.key())
                && origins.entrySet().stream()
                        .allMatch(origin -> converts(
                                origin.getValue(), heir.column(origin.getKey()).orElseThrow()));
        String key = "toString(tuple(" + quote(shape.key()) + "))";
        return Optional.of(new Step("INSERT INTO " + quote(heir.name()) + " (" + quote(origins.keySet()) + ") SELECT "
                        + quote(origins.keySet()) + " FROM " + quote(old.name()) + " FINAL WHERE " + key
                        + " NOT IN (SELECT " + key + " FROM " + quote(heir.name()) + ")"))
                .filter(step -> fits);
    }

    /** The steps that put all the old rows into a table of this name. */
    public List<Step> copyTo(TableId name) {
        ClickHouseDdl ddl = new ClickHouseDdl(dialect.layout().cluster());
        String stored = quote(old.columns().stream()
                .filter(ReplicaColumn::stored)
                .map(ReplicaColumn::name)
                .toList());
        return List.of(
                ddl.createDatabase(name.namespace()),
                ddl.create(old.named(name)),
                new Step("INSERT INTO " + quote(name) + " (" + stored + ") SELECT " + stored + " FROM "
                        + quote(old.name())));
    }

    /** It is {@code complete} if every old row is sure to have its place. */
    public record CarryOver(List<Step> steps, boolean complete) {}

    private boolean holdsOldKey(List<String> key) {
        return old.identity().stream()
                .filter(name -> old.column(name).isPresent())
                .map(Sql::quote)
                .allMatch(key::contains);
    }

    /** The old column behind each stored one of the successor that has any. */
    private Map<String, ReplicaColumn> origins(ReplicaTable successor) {
        Map<String, ReplicaColumn> origins = new LinkedHashMap<>();
        for (ReplicaColumn was : old.columns()) {
            boolean own = !plan.renames().containsValue(was.name());
            Optional.ofNullable(plan.renames().getOrDefault(was.name(), own ? was.name() : null))
                    .flatMap(successor::column)
                    .filter(ReplicaColumn::stored)
                    .ifPresent(now -> origins.put(now.name(), was));
        }
        return origins;
    }

    /** Where the types do not say, the values do. */
    private boolean converts(ReplicaColumn from, ReplicaColumn to) {
        boolean asText = to.parsed().bare() instanceof ReplicaType.Text
                && (to.parsed().nullable() || !from.parsed().nullable());
        if (asText || TypeMapping.convertsExactly(from.parsed(), to.parsed(), new ColumnType.Date(false))) {
            return true;
        }
        String value = quote(from.name());
        String returned = "CAST(accurateCast(" + value + ", " + literal(to.type()) + "), " + literal(from.type()) + ")";
        return hasNoRow(" WHERE formatRow('RowBinary', " + returned + ") != formatRow('RowBinary', " + value + ")");
    }

    /**
     * False where that cannot be told: a value does not convert, or earlier steps of the plan are yet to rename the
     * table or its columns.
     */
    private boolean hasNoRow(String clauses) {
        try {
            return clickHouse
                            .value("SELECT count() FROM system.tables WHERE " + ReplicaCatalog.is(old.name())
                                    + " AND toString(uuid) = " + literal(old.uuid()))
                            .equals("1")
                    && clickHouse
                            .rows("SELECT 1 FROM " + quote(old.name()) + clauses + " LIMIT 1")
                            .isEmpty();
        } catch (StatementRejected untold) {
            return false;
        }
    }
}
