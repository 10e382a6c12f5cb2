package io.lockstep.writer.rows;

import static io.lockstep.writer.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.TableReader;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaRows.Filter;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ExpectedValue;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.RowBuffer;
import io.lockstep.writer.type.RowInput;
import io.lockstep.writer.type.TemporalKey;
import io.lockstep.writer.type.ValueDecoder;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a replica table as rows of its source, so that the two can be compared. Safe from any thread. */
public final class ReplicaReader {
    private static final int BLOCK_BYTES = 64 << 10;
    private static final Pattern TRAILING_ZEROS = Pattern.compile("(?:(\\.\\d*[1-9])|\\.)0*$");

    private final ReplicaRows replica;
    private final TargetTable target;
    private final TableSchema schema;
    private final int[] allColumns;
    private final int[] keyColumns;
    private final int[] placeColumns;
    private final List<ExpectedValue> expectedValues;
    private final Predicate<String> fractional;

    /** @param clamps whether a value that does not fit is meant to be stored as the nearest that does */
    public ReplicaReader(ClickHouse clickHouse, ClickHouseDialect dialect, TargetTable target, boolean clamps) {
        this(clickHouse, dialect, target, clamps, column -> false);
    }

    /** The same, where some text columns outside the key are compared without the trailing zeros of a fraction. */
    public ReplicaReader(
            ClickHouse clickHouse,
            ClickHouseDialect dialect,
            TargetTable target,
            boolean clamps,
            Predicate<String> fractional) {
        this.fractional = fractional;
        this.replica = new ReplicaRows(clickHouse, dialect);
        this.target = target;
        this.schema = target.schema();
        this.allColumns = schema.indexes(schema.names());
        this.keyColumns = schema.indexes(schema.key());
        this.placeColumns = schema.indexes(target.place());
        this.expectedValues = schema.columns().stream()
                .map(column -> expectedValue(column, clamps))
                .toList();
    }

    /** What a source row reads back as, if the replica is right. */
    public Row expected(Row source) {
        return expected(source, allColumns);
    }

    /** The same for the key's columns alone. */
    public Row expectedKey(Row key) {
        return expected(key, keyColumns);
    }

    private Row expected(Row source, int[] indexes) {
        @Nullable Object[] values = new Object[indexes.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = expectedValues.get(indexes[i]).of(source.get(i));
        }
        return new Row(values);
    }

    /** Whether the source's key ranges mean the same here, and are cheap to read. Only integers are ordered alike. */
    public boolean sharesRanges() {
        List<Column> key = schema.columns(schema.key());
        return key.size() == 1
                && key.get(0).type() instanceof ColumnType.Int
                && typeOf(key.get(0)) instanceof ReplicaType.IntType
                && Sql.unquote(target.table().engine().orderBy().get(0))
                        .equals(schema.key().get(0));
    }

    /** See {@link #sharesRanges}. */
    public Filter within(TableReader.KeyRange range) {
        return bound(" > ", range.after()).and(bound(" <= ", range.upTo()));
    }

    public Filter withKeys(Collection<Row> keys) {
        return replica.matching(target, schema.key(), keys);
    }

    /** The rows that a reader sees. */
    public void live(Filter filter, Consumer<Row> rows) {
        read(schema.columns(), List.of(), ReplicaRows.live(target, filter), rows);
    }

    /** Those that hold one of these values in these columns. The other columns are read only near such rows. */
    public void holding(List<String> columns, Collection<Row> values, Consumer<Row> rows) {
        Filter matching = replica.matching(target, columns, values);
        String key = quote(schema.key());
        String keys = "SELECT " + key + " FROM " + target.quotedName() + " WHERE " + matching.sql();
        live(new Filter("(" + key + ") IN (" + keys + ")").and(matching), rows);
    }

    /**
     * A row as it reads back, with the bytes that say which rows it replaces. Those are compared as they are stored:
     * two spellings may read back as one value, and some as none.
     *
     * @param key one byte string
     * @param place the same for {@link TargetTable#place}, or nothing if that is empty
     */
    public record Placed(Row row, Row key, Row place) {}

    /** What a source row would be in the replica. */
    public Placed placed(Row source) {
        Row place = placeColumns.length == 0 ? new Row() : encoded(source, placeColumns);
        return new Placed(expected(source), encoded(source, keyColumns), place);
    }

    /** The rows that a reader sees of a keyed table. */
    public void livePlaced(Filter filter, Consumer<Placed> rows) {
        List<String> bytes = Stream.of(schema.key(), target.place())
                .filter(names -> !names.isEmpty())
                .map(names -> "formatRow('RowBinary', " + quote(names) + ")")
                .toList();
        int[] key = {allColumns.length};
        int[] place = IntStream.range(key[0] + 1, key[0] + bytes.size()).toArray();
        read(
                schema.columns(),
                bytes,
                new ColumnType.Text(),
                ReplicaRows.live(target, filter),
                row -> rows.accept(new Placed(row.project(allColumns), row.project(key), row.project(place))));
    }

    /** The rows that have one of these keys of {@link Placed}. */
    public Filter withStoredKeys(Collection<Row> keys) {
        RowBuffer encoded = new RowBuffer();
        keys.forEach(key -> encoded.raw((byte[]) requireNonNull(key.get(0))));
        return new Filter(target.isOneOf(schema.key(), encoded));
    }

    private Row encoded(Row source, int[] indexes) {
        RowBuffer bytes = new RowBuffer();
        target.encode(indexes, source.project(indexes), bytes);
        return new Row((Object) bytes.toArray());
    }

    /** The rows that a reader sees of a keyless table, each row with its id. */
    public void liveWithIds(Filter filter, BiConsumer<Row, RowId> rows) {
        String id = quote(target.bookkeeping().rowId());
        List<String> halves = List.of("toUInt64(bitShiftRight(" + id + ", 64))", "toUInt64(" + id + ")");
        int width = allColumns.length;
        read(
                schema.columns(),
                halves,
                ReplicaRows.live(target, filter),
                row -> rows.accept(row.project(allColumns), new RowId(number(row, width), number(row, width + 1))));
    }

    /** These columns of every row that is stored, tombstones and replaced rows too, each with its version. */
    public void stored(List<String> names, Filter filter, ObjLongConsumer<Row> rows) {
        int[] named = IntStream.range(0, names.size()).toArray();
        read(
                schema.columns(names),
                List.of(target.quotedVersion()),
                " FROM " + target.quotedName() + " WHERE " + filter.sql(),
                row -> rows.accept(row.project(named), number(row, named.length)));
    }

    private static long number(Row row, int index) {
        return (Long) requireNonNull(row.get(index));
    }

    private Filter bound(String operator, @Nullable List<String> bound) {
        return bound == null ? Filter.ALL : new Filter(quote(schema.key()) + operator + new BigInteger(bound.get(0)));
    }

    private void read(List<Column> columns, List<String> numbers, String from, Consumer<Row> rows) {
        read(columns, numbers, new ColumnType.Int(64, false), from, rows);
    }

    /** @param extras expressions of one type, UInt64 or String, whose values follow those of the columns */
    private void read(List<Column> columns, List<String> extras, ColumnType extra, String from, Consumer<Row> rows) {
        ReplicaType extraType = ReplicaType.parse(extra instanceof ColumnType.Int ? "UInt64" : "String");
        ValueDecoder extraDecoder = ValueDecoder.of(extra, extraType, replica.dialect());
        List<ReplicaType> types = Stream.concat(
                        columns.stream().map(this::typeOf), extras.stream().map(any -> extraType))
                .toList();
        ValueDecoder[] decoders = Stream.concat(
                        columns.stream().map(this::decoder), extras.stream().map(any -> extraDecoder))
                .toArray(ValueDecoder[]::new);
        String names = Stream.concat(columns.stream().map(column -> quote(column.name())), extras.stream())
                .collect(Collectors.joining(", "));
        replica.clickHouse().stream("SELECT " + names + from, rows, (stream, sink) -> {
            RowInput in = new RowInput(stream, BLOCK_BYTES);
            if (!header(in).equals(types)) {
                throw new IOException(target.table().name() + " was altered just now");
            }
            while (in.hasMore()) {
                @Nullable Object[] values = new Object[decoders.length];
                for (int i = 0; i < values.length; i++) {
                    values[i] = decoders[i].read(in);
                }
                sink.accept(new Row(values));
            }
        });
    }

    /** A header has the number of columns, their names, and then their types. */
    private static List<ReplicaType> header(RowInput in) {
        int count = in.length();
        List<String> texts =
                IntStream.range(0, 2 * count).mapToObj(i -> in.text()).toList();
        return texts.stream().skip(count).map(ReplicaType::parse).toList();
    }

    private ExpectedValue expectedValue(Column column, boolean clamps) {
        boolean key = schema.key().contains(column.name());
        ExpectedValue stored = ExpectedValue.create(column.type(), typeOf(column), replica.dialect(), clamps && !key);
        ExpectedValue meant = meaning(column);
        return meant == null ? stored : value -> meant.of(stored.of(value));
    }

    private ValueDecoder decoder(Column column) {
        ValueDecoder stored = ValueDecoder.of(column.type(), typeOf(column), replica.dialect());
        ExpectedValue meant = meaning(column);
        return meant == null ? stored : in -> meant.of(stored.read(in));
    }

    private @Nullable ExpectedValue meaning(Column column) {
        if (column.type() instanceof ColumnType.Text
                && !schema.key().contains(column.name())
                && fractional.test(column.name())) {
            return value -> value instanceof byte[] text
                    ? TRAILING_ZEROS
                            .matcher(new String(text, UTF_8))
                            .replaceFirst("$1")
                            .getBytes(UTF_8)
                    : value;
        }
        return replica.temporalKey(target, column).map(TemporalKey::meaning).orElse(null);
    }

    private ReplicaType typeOf(Column column) {
        return target.table().column(column.name()).orElseThrow().parsed();
    }
}
