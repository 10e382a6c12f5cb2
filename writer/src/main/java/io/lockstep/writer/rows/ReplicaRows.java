package io.lockstep.writer.rows;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.ValueText;
import io.lockstep.model.source.Collations;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.StagedRows;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.RowBuffer;
import io.lockstep.writer.type.TemporalKey;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads and writes a replica table's rows in bulk, outside the stream's chunks. Safe from any thread. */
public record ReplicaRows(ClickHouse clickHouse, ClickHouseDialect dialect) {
    private static final long INSERT_BYTES = 32 << 20;
    /** A condition on rows, in ClickHouse's SQL. */
    public record Filter(String sql) {
        public static final Filter ALL = new Filter("1");
        public static final Filter NONE = new Filter("0");

        public Filter and(Filter other) {
            return new Filter("(" + sql + ") AND (" + other.sql + ")");
        }

        public Filter or(Filter other) {
            return new Filter("(" + sql + ") OR (" + other.sql + ")");
        }
    }

    /** The rows that hold one of these values in these columns, byte for byte. */
    public Filter matching(TargetTable target, List<String> columns, Collection<Row> values) {
        int[] indexes = target.schema().indexes(columns);
        RowBuffer encoded = new RowBuffer();
        values.forEach(value -> target.encode(indexes, value, encoded));
        return new Filter(target.isOneOf(columns, encoded));
    }

    /**
     * What a table holds, counting replaced rows and tombstones.
     *
     * @param olderRows whether any is below the version that was asked about
     */
    public record Contents(boolean anyRows, boolean olderRows) {
        public static final Contents NONE = new Contents(false, false);
    }

    public Contents contents(TargetTable target, long version) {
        String any = "(SELECT count() FROM (SELECT 1 FROM " + target.quotedName();
        List<String> found = clickHouse
                .rows("SELECT " + any + " LIMIT 1)), " + any + " WHERE "
                        + below(target, version).sql() + " LIMIT 1))")
                .get(0);
        return new Contents(found.get(0).equals("1"), found.get(1).equals("1"));
    }

    /** The rows whose text in this column passes the test. */
    public Filter passing(String column, Collations.Folding folding) {
        if (folding.from().isEmpty()) {
            return Filter.ALL;
        }
        String text = "toString(" + quote(column) + ")";
        String other = folding.from().chars().mapToObj("\\x%02x"::formatted).collect(joining("", "[^", "]"));
        String folded = "translate(" + text + ", " + literal(folding.from()) + ", " + literal(folding.to()) + ")";
        String wanted = folding.folded().stream().map(Sql::literal).collect(joining(", "));
        return new Filter(
                "trimRight(" + folded + ") IN (" + wanted + ") OR match(" + text + ", " + literal(other) + ")");
    }

    public Filter below(TargetTable target, long version) {
        return new Filter(target.quotedVersion() + " < " + version);
    }

    /** Writes any number of rows, in large inserts. If {@code read} throws, some of them may be in the table. */
    public void load(TargetTable target, Consumer<BiConsumer<Row, RowMetadata>> read) {
        StagedRows[] staged = {new StagedRows(target)};
        try {
            read.accept((row, metadata) -> {
                staged[0].add(row, metadata);
                if (staged[0].bytes() >= INSERT_BYTES) {
                    staged[0].write(clickHouse);
                    staged[0].close();
                    staged[0] = new StagedRows(target);
                }
            });
            staged[0].write(clickHouse);
        } finally {
            staged[0].close();
        }
    }

    /** Streams these columns of the live rows. */
    public void find(TargetTable target, List<String> names, Filter filter, Consumer<Row> rows) {
        select(target, names, live(target, filter), rows);
    }

    /** Streams the values that any stored row has in these columns, each once. */
    public void distinct(TargetTable target, List<String> names, Filter filter, Consumer<Row> rows) {
        String from = " FROM " + target.quotedName() + " WHERE " + filter.sql() + " GROUP BY " + quote(names);
        select(target, names, from, row -> {
            if (!row.hasNull()) {
                rows.accept(row);
            }
        });
    }

    /** {@code from} is the rest of the query. */
    void select(TargetTable target, List<String> names, String from, Consumer<Row> rows) {
        List<Column> columns = target.schema().columns(names);
        String texts = columns.stream()
                .map(column -> temporalKey(target, column)
                        .map(key -> key.text(text(target, column)))
                        .orElse(text(target, column)))
                .collect(joining(", "));
        clickHouse.scan("SELECT " + texts + from, cells -> {
            @Nullable Object[] values = new Object[columns.size()];
            for (int i = 0; i < values.length; i++) {
                byte[] cell = cells.get(i);
                values[i] = cell == null ? null : dialect.decode(columns.get(i).type(), cell);
            }
            rows.accept(new Row(values));
        });
    }

    /** Tombstones, at {@code version}, the rows below it that pass the filter. */
    public void sweep(TargetTable target, Filter filter, long version) {
        // Without FINAL this is cheap.
        String any = "SELECT 1 FROM " + target.quotedName() + " WHERE "
                + filter.and(below(target, version)).sql() + " LIMIT 1";
        if (clickHouse.hasRows(any)) {
            target.strategy().run(clickHouse, sweepSteps(target, filter, version, Instant.now()));
        }
    }

    /** The steps that delete the rows of a partition that the source dropped. */
    public List<Step> deleteRange(TargetTable target, SchemaChange.DeleteRange range, long version, Instant at) {
        Column column = target.schema().column(range.column()).orElseThrow();
        Object from = range.from();
        Object until = range.until();
        // Dates compare as text, which holds whatever type they were widened to, and any bound.
        boolean integer = column.type() instanceof ColumnType.Int;
        String value = integer ? "toInt128(" + quote(column.name()) + ")" : text(target, column);
        String lower = from == null ? "1" : value + " >= " + bound(column, from);
        String upper = until == null ? "1" : value + " < " + bound(column, until);
        String within = "ifNull(" + lower + " AND " + upper + ", 0)";
        return sweepSteps(
                target, new Filter(from == null ? within + " OR " + value + " IS NULL" : within), version, at);
    }

    /** The FROM clause for live rows. It applies FINAL by partition, as merges do, so that a stale row shows too. */
    static String live(TargetTable target, Filter filter) {
        String current = target.strategy().current();
        return " FROM " + target.quotedName() + " FINAL WHERE " + target.isDeleted(false) + " AND " + current + " AND ("
                + filter.sql() + ") SETTINGS do_not_merge_across_partitions_select_final = 1";
    }

    /** The steps that tombstone, at {@code version}, the rows below it that pass the filter. */
    public List<Step> sweepSteps(TargetTable target, Filter filter, long version, Instant at) {
        String swept = live(target, filter.and(below(target, version)));
        return target.strategy().delete(swept, version, at.getEpochSecond());
    }

    Optional<TemporalKey> temporalKey(TargetTable target, Column column) {
        return TemporalKey.of(
                target.schema(),
                column.name(),
                target.table().column(column.name()).orElseThrow(),
                dialect);
    }

    private static String text(TargetTable target, Column column) {
        boolean zoned = column.type() instanceof ColumnType.Timestamp timestamp
                && timestamp.instant()
                && target.table().column(column.name()).orElseThrow().parsed().bare()
                        instanceof ReplicaType.DateTimeType;
        return "toString(" + quote(column.name()) + (zoned ? ", 'UTC')" : ")");
    }

    private static String bound(Column column, Object value) {
        boolean integer = column.type() instanceof ColumnType.Int;
        String text = new String(ValueText.format(column.type(), value), UTF_8);
        String trimmed = text.replaceFirst("\\+00$", "").replaceFirst("(\\.\\d*?)0+$", "$1");
        return integer ? "toInt128(" + literal(text) + ")" : literal(trimmed.replaceFirst("\\.$", ""));
    }
}
