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
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.HistoryWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.RowBuffer;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads and writes a replica table's rows in bulk, outside the stream's chunks. Safe from any thread. */
public final class ReplicaRows {
    private static final int FLUSH_BYTES = 64 << 10;

    private final ClickHouse clickHouse;
    private final ClickHouseDialect dialect;

    public ReplicaRows(ClickHouse clickHouse, ClickHouseDialect dialect) {
        this.clickHouse = clickHouse;
        this.dialect = dialect;
    }

    /** Which rows, in ClickHouse's SQL. */
    public record Filter(String sql) {
        public static final Filter ALL = new Filter("1");
        public static final Filter NONE = new Filter("0");

        public Filter and(Filter other) {
            return new Filter("(" + sql + ") AND (" + other.sql + ")");
        }
    }

    /** The rows that hold one of these values in these columns, byte for byte. */
    public Filter matching(TargetTable target, List<String> columns, Collection<Row> values) {
        int[] indexes = target.schema().indexes(columns);
        RowBuffer encoded = new RowBuffer();
        values.forEach(value -> target.encode(indexes, value, encoded));
        List<String> types = IntStream.of(indexes)
                .mapToObj(index -> target.columns().get(index).type())
                .toList();
        return new Filter(in("(" + quote(columns) + ")", types, encoded));
    }

    /** The rows whose key a copy of this version has written. */
    public Filter rewritten(TargetTable target, long version) {
        String key = quote(target.schema().key());
        return new Filter("(" + key + ") IN (SELECT " + key + " FROM "
                + quote(target.table().name()) + " WHERE "
                + quote(target.books().version()) + " = " + version + ")");
    }

    public Filter below(TargetTable target, long version) {
        return new Filter(quote(target.books().version()) + " < " + version);
    }

    /**
     * Streams rows into one insert, so that memory stays small while ClickHouse makes large parts. If {@code read}
     * throws, the rows before that are in the table, and the insert has ended before this does.
     */
    public void load(TargetTable target, Consumer<BiConsumer<Row, RowMetadata>> read) {
        HistoryWriter history = target.history();
        if (history != null) {
            history.load(clickHouse, read);
            return;
        }
        AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
        clickHouse.insert(
                target.table().name(), target.columns(), UUID.randomUUID().toString(), out -> {
                    RowBuffer buffer = new RowBuffer();
                    try {
                        read.accept((row, stamp) -> {
                            target.encode(row, stamp, buffer);
                            if (buffer.size() >= FLUSH_BYTES) {
                                flush(buffer, out);
                            }
                        });
                        buffer.writeTo(out);
                    } catch (UncheckedIOException cut) {
                        throw cut.getCause();
                    } catch (RuntimeException failed) {
                        failure.set(failed);
                    }
                });
        RuntimeException failed = failure.get();
        if (failed != null) {
            throw failed;
        }
    }

    /** Streams these columns of the live rows. */
    public void find(TargetTable target, List<String> names, Filter filter, Consumer<Row> rows) {
        select(target, names, live(target, filter), rows);
    }

    /** {@code from} is the rest of the query. */
    void select(TargetTable target, List<String> names, String from, Consumer<Row> rows) {
        List<Column> columns = target.schema().columns(names);
        String texts = columns.stream().map(column -> text(target, column)).collect(joining(", "));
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
        // Without FINAL this is cheap, and after a first copy it finds nothing.
        String any = "SELECT 1 FROM " + quote(target.table().name()) + " WHERE "
                + filter.and(below(target, version)).sql() + " LIMIT 1";
        if (clickHouse.rows(any).isEmpty()) {
            return;
        }
        List<Step> steps = sweepSteps(target, filter, version, Instant.now());
        HistoryWriter history = target.history();
        if (history == null) {
            steps.forEach(step -> step.run(clickHouse));
        } else {
            history.run(clickHouse, steps);
        }
    }

    /** The steps that follow a dropped partition. */
    public List<Step> deleteRange(TargetTable target, SchemaChange.DeleteRange range, long version, Instant at) {
        Column column = target.schema().column(range.column()).orElseThrow();
        Object from = range.from();
        Object until = range.until();
        String value = comparable(target, column);
        String lower = from == null ? "1" : value + " >= " + bound(column, from);
        String upper = until == null ? "1" : value + " < " + bound(column, until);
        String within = "ifNull(" + lower + " AND " + upper + ", 0)";
        return sweepSteps(
                target, new Filter(from == null ? within + " OR " + value + " IS NULL" : within), version, at);
    }

    /** The highest version in the table; negative if it is 2^63 or more. */
    public long highestVersion(ReplicaTable table) {
        return highestVersion(table, -1L);
    }

    /** The same, up to an unsigned limit. */
    public long highestVersion(ReplicaTable table, long limit) {
        String version = quote(table.engine().version());
        return Long.parseUnsignedLong(clickHouse.value("SELECT maxIf(" + version + ", " + version + " <= "
                + Long.toUnsignedString(limit) + ") FROM " + quote(table.name())));
    }

    public static String in(String expression, List<String> types, RowBuffer rows) {
        String structure = IntStream.range(0, types.size())
                .mapToObj(i -> "c" + i + " " + types.get(i))
                .collect(joining(", "));
        return rows.size() == 0
                ? "0"
                : expression + " IN (SELECT * FROM format(RowBinary, " + literal(structure) + ", "
                        + Sql.bytes(rows.toArray()) + "))";
    }

    /** Rows replace each other within a partition only, so a stale row in another partition must be seen too. */
    static String live(TargetTable target, Filter filter) {
        Bookkeeping books = target.books();
        HistoryWriter history = target.history();
        return " FROM " + quote(target.table().name()) + " FINAL WHERE " + quote(books.deleted()) + " = "
                + books.flag(false) + (history == null ? "" : " AND " + history.current()) + " AND (" + filter.sql()
                + ")"
                + " SETTINGS do_not_merge_across_partitions_select_final = 1";
    }

    /** The steps that tombstone, at {@code version}, the rows below it that pass the filter. */
    public List<Step> sweepSteps(TargetTable target, Filter filter, long version, Instant at) {
        String swept = live(target, filter.and(below(target, version)));
        HistoryWriter history = target.history();
        if (history != null) {
            return history.close(swept, version, at.getEpochSecond());
        }
        List<String> names = target.columns().stream().map(ReplicaColumn::name).toList();
        return List.of(new Step("INSERT INTO " + quote(target.table().name()) + " (" + quote(names) + ") SELECT "
                + quote(names.subList(0, names.size() - 2)) + ", " + version + ", "
                + target.books().flag(true) + swept));
    }

    private static String text(TargetTable target, Column column) {
        boolean zoned = column.type() instanceof ColumnType.Timestamp timestamp
                && timestamp.instant()
                && target.table().column(column.name()).orElseThrow().parsed().bare() instanceof ReplicaType.Moment;
        return "toString(" + quote(column.name()) + (zoned ? ", 'UTC')" : ")");
    }

    /** Dates compare as text, which holds whatever type they were widened to, and any bound. */
    private static String comparable(TargetTable target, Column column) {
        return column.type() instanceof ColumnType.Int
                ? "toInt128(" + quote(column.name()) + ")"
                : text(target, column);
    }

    private static String bound(Column column, Object value) {
        String text = new String(ValueText.format(column.type(), value), UTF_8);
        return column.type() instanceof ColumnType.Int
                ? "toInt128(" + literal(text) + ")"
                : literal(text.replaceFirst("\\+00$", "")
                        .replaceFirst("(\\.\\d*?)0+$", "$1")
                        .replaceFirst("\\.$", ""));
    }

    private static void flush(RowBuffer buffer, OutputStream out) {
        try {
            buffer.writeTo(out);
            buffer.truncate(0);
        } catch (IOException cut) {
            throw new UncheckedIOException(cut);
        }
    }
}
