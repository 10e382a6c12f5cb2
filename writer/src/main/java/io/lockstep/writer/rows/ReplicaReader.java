package io.lockstep.writer.rows;

import static io.lockstep.writer.sql.Sql.quote;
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
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ExpectedValue;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.RowInput;
import io.lockstep.writer.type.ValueDecoder;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a replica table as rows of its source, so that the two can be compared. Safe from any thread. */
public final class ReplicaReader {
    private static final int BLOCK_BYTES = 64 << 10;

    private final ClickHouse clickHouse;
    private final ClickHouseDialect dialect;
    private final TargetTable target;
    private final TableSchema shape;
    private final List<ExpectedValue> expectations;

    /** @param clamps whether a value that does not fit is meant to be stored as the nearest that does */
    public ReplicaReader(ClickHouse clickHouse, ClickHouseDialect dialect, TargetTable target, boolean clamps) {
        this.clickHouse = clickHouse;
        this.dialect = dialect;
        this.target = target;
        this.shape = target.schema();
        this.expectations = shape.columns().stream()
                .map(column -> new ExpectedValue(column.type(), typeOf(column), dialect, clamps))
                .toList();
    }

    /** What a source row reads back as, if the replica is right. */
    public Row expected(Row source) {
        @Nullable Object[] values = new Object[source.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = expectations.get(i).of(source.get(i));
        }
        return new Row(values);
    }

    /** The same for the key's columns alone. */
    public Row expectedKey(Row key) {
        int[] indexes = shape.indexes(shape.key());
        @Nullable Object[] values = new Object[indexes.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = expectations.get(indexes[i]).of(key.get(i));
        }
        return new Row(values);
    }

    /** Whether the source's key ranges mean the same here, and are cheap to read. Only integers are ordered alike. */
    public boolean sharesRanges() {
        if (shape.key().size() != 1) {
            return false;
        }
        Column key = shape.columns(shape.key()).get(0);
        return key.type() instanceof ColumnType.Int
                && typeOf(key) instanceof ReplicaType.Int
                && Sql.unquote(target.table().engine().orderBy().get(0)).equals(key.name());
    }

    /** See {@link #sharesRanges}. */
    public Filter within(TableReader.KeyRange range) {
        return bound(" > ", range.after()).and(bound(" <= ", range.upTo()));
    }

    public Filter withKeys(Collection<Row> keys) {
        return new ReplicaRows(clickHouse, dialect).matching(target, shape.key(), keys);
    }

    /** The rows that a reader sees. */
    public void live(Filter filter, Consumer<Row> rows) {
        read(shape.columns(), ReplicaRows.live(target, filter), rows);
    }

    /** These columns of every row that is stored, tombstones and replaced rows too, each with its version. */
    public void stored(List<String> names, Filter filter, ObjLongConsumer<Row> rows) {
        Column version = new Column(target.books().version(), new ColumnType.Int(64, false), false);
        int[] named = IntStream.range(0, names.size()).toArray();
        read(
                Stream.concat(shape.columns(names).stream(), Stream.of(version)).toList(),
                " FROM " + quote(target.table().name()) + " WHERE " + filter.sql(),
                row -> rows.accept(row.project(named), (Long) requireNonNull(row.get(named.length))));
    }

    private Filter bound(String operator, @Nullable List<String> bound) {
        return bound == null ? Filter.ALL : new Filter(quote(shape.key()) + operator + new BigInteger(bound.get(0)));
    }

    private void read(List<Column> columns, String from, Consumer<Row> rows) {
        List<ReplicaType> types = columns.stream().map(this::typeOf).toList();
        ValueDecoder[] decoders = columns.stream()
                .map(column -> ValueDecoder.of(column.type(), typeOf(column), dialect))
                .toArray(ValueDecoder[]::new);
        String names = quote(columns.stream().map(Column::name).toList());
        clickHouse.stream("SELECT " + names + from, rows, (stream, sink) -> {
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

    private static List<ReplicaType> header(RowInput in) throws IOException {
        int count = in.length();
        List<String> namesThenTypes = new ArrayList<>();
        while (namesThenTypes.size() < 2 * count) {
            namesThenTypes.add(in.text());
        }
        return namesThenTypes.stream().skip(count).map(ReplicaType::parse).toList();
    }

    private ReplicaType typeOf(Column column) {
        return target.table().column(column.name()).orElseThrow().parsed();
    }
}
