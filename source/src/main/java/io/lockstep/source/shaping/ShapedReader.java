package io.lockstep.source.shaping;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Transaction;
import io.lockstep.model.source.Collations;
import io.lockstep.model.source.RowShaper;
import io.lockstep.model.source.Snapshot;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.OversizedRow;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads shaped tables. The source itself applies each filter. */
final class ShapedReader implements TableReader {
    private static final int REMEMBERED_KEYS = 100_000;

    /** A syntax error, a value that an expression cannot take, or an unsupported feature. */
    private static final Pattern CAUSED_BY_CONDITION = Pattern.compile("(?!42501)(42|22|0A|54).*");

    private final TableReader reader;
    private final Function<TableSchema, TableShape> shapes;

    /** The source's keys behind the masked ones that were refetched or found lately, in two generations. */
    private final Deque<Map<List<Object>, Row>> clearKeys =
            new ConcurrentLinkedDeque<>(List.of(new ConcurrentHashMap<>()));

    /** The source's bounds behind those that were given out in their place, since a bound is saved in ClickHouse. */
    private final Map<List<String>, List<String>> clearBounds = new ConcurrentHashMap<>();

    private final String boundSalt = UUID.randomUUID().toString();

    ShapedReader(TableReader reader, Function<TableSchema, TableShape> shapes) {
        this.reader = reader;
        this.shapes = shapes;
    }

    /** Masks these keys, and remembers them for their refetch. */
    List<Row> mask(TableShape shape, List<Row> keys) {
        if (!shape.masksAny(shape.schema().key())) {
            return keys;
        }
        if (clearKeys.getFirst().size() > REMEMBERED_KEYS) {
            clearKeys.addFirst(new ConcurrentHashMap<>());
            if (clearKeys.size() > 2) {
                clearKeys.removeLast();
            }
        }
        List<Row> masked = new ArrayList<>();
        for (Row key : keys) {
            Row shown = shape.applyToKey(key);
            clearKeys.getFirst().put(List.of(shape, shown), key);
            masked.add(shown);
        }
        return masked;
    }

    @Override
    public Size estimate(TableSchema table) {
        return reader.estimate(usable(table).source());
    }

    @Override
    public @Nullable List<String> split(TableSchema table, @Nullable List<String> after, long rows) {
        TableShape shape = usable(table);
        List<String> bound = table.keyless() ? null : reader.split(shape.source(), clear(shape, after), rows);
        if (bound == null || !hidesBounds(table)) {
            return bound;
        }
        List<String> opaque = List.of(UUID.nameUUIDFromBytes((boundSalt + table.id() + bound).getBytes(UTF_8))
                .toString());
        clearBounds.put(opaque, bound);
        return opaque;
    }

    @Override
    public boolean knowsBound(TableSchema table, List<String> bound) {
        return !hidesBounds(table) || clearBounds.containsKey(bound);
    }

    /** A bound is a row's key, which may be masked, or that of a row which does not pass. An integer tells nothing. */
    private static boolean hidesBounds(TableSchema table) {
        return table.shaping().masksAny(table.key())
                || (table.shaping().filtered()
                        && !table.columns(table.key()).stream()
                                .allMatch(column -> column.type() instanceof ColumnType.Int));
    }

    private @Nullable List<String> clear(TableShape shape, @Nullable List<String> bound) {
        return bound != null && hidesBounds(shape.schema()) ? requireNonNull(clearBounds.get(bound)) : bound;
    }

    @Override
    public Optional<RowShaper> shaper(TableSchema table) {
        return Optional.of(new KeptRowShaper(usable(table)));
    }

    @Override
    public void read(TableSchema table, KeyRange range, @Nullable String where, Consumer<Row> rows) {
        TableShape shape = usable(table);
        KeyRange clear = new KeyRange(clear(shape, range.after()), clear(shape, range.upTo()));
        guarded(shape, () -> readerOf(shape).read(shape.source(), clear, where, shaped(shape, rows)));
    }

    @Override
    public void read(TableSchema table, List<String> columns, List<Row> values, Consumer<Row> rows) {
        read(table, columns, values, () -> {}, rows);
    }

    @Override
    public void read(
            TableSchema table, List<String> columns, List<Row> values, Runnable passedOver, Consumer<Row> rows) {
        TableShape shape = usable(table);
        List<Row> clear = values;
        if (shape.masksAny(columns)) {
            clear = values.stream()
                    .flatMap(value -> clearKeys.stream()
                            .map(keys -> keys.get(List.of(shape, value)))
                            .filter(Objects::nonNull)
                            .limit(1))
                    .toList();
            if (clear.size() < values.size() || !columns.equals(table.key())) {
                scan(shape, table.indexes(columns), Set.copyOf(values), passedOver, rows);
                return;
            }
        }
        List<Row> wanted = clear;
        guarded(shape, () -> readerOf(shape).read(shape.source(), columns, wanted, shaped(shape, rows)));
    }

    /** A hash cannot be undone, so only a read of every row finds the one that has it. */
    private void scan(TableShape shape, int[] columns, Set<Row> values, Runnable passedOver, Consumer<Row> rows) {
        guarded(shape, () -> readerOf(shape).readAll(shape.source(), clear -> {
            Row row = shape.apply(clear);
            if (values.contains(row.project(columns))) {
                // A comparison looks its suspects up again, and so does their repair.
                mask(shape, List.of(shape.keyOf(clear)));
                rows.accept(row);
            } else {
                passedOver.run();
            }
        }));
    }

    @Override
    public Optional<Collations> collations() {
        return reader.collations();
    }

    @Override
    public Snapshot snapshot(TableSchema table) {
        TableShape shape = usable(table);
        Snapshot snapshot = readerOf(shape).snapshot(shape.source());
        return new Snapshot() {
            @Override
            public void read(Consumer<Row> rows) {
                guarded(shape, () -> snapshot.read(shaped(shape, rows)));
            }

            @Override
            public Holds holds(Transaction transaction) {
                return snapshot.holds(transaction);
            }

            @Override
            public void close() {
                snapshot.close();
            }
        };
    }

    @Override
    public TableReader filtered(String condition) {
        throw new UnsupportedOperationException("A shaped table is not shaped again");
    }

    private TableShape usable(TableSchema table) {
        TableShape shape = shapes.apply(table);
        shape.problem().ifPresent(problem -> {
            throw new Problem.Refusal(problem);
        });
        return shape;
    }

    private TableReader readerOf(TableShape shape) {
        return shape.filter().map(filter -> reader.filtered(filter.sql())).orElse(reader);
    }

    private static Consumer<Row> shaped(TableShape shape, Consumer<Row> rows) {
        return shape.plain() ? rows : row -> rows.accept(shape.apply(row));
    }

    /** The server's message may quote a clear value, or one of a row that does not pass. */
    private static void guarded(TableShape shape, Runnable read) {
        try {
            read.run();
        } catch (Problem failure) {
            if (failure.getCause() instanceof OversizedRow.WithoutKey oversized
                    && (shape.schema().keyless()
                            || shape.masksAny(shape.schema().key()))) {
                throw new Problem.Refusal(String.valueOf(oversized.getMessage()));
            }
            String state = failure.getCause() instanceof SQLException error ? String.valueOf(error.getSQLState()) : "";
            if (shape.plain() || !CAUSED_BY_CONDITION.matcher(state).matches()) {
                throw failure;
            }
            String cause = "The source fails a read of " + shape.source().id() + " with SQLSTATE " + state + ".";
            throw failure instanceof Problem.SchemaChanged && !state.startsWith("22")
                    ? new Problem.SchemaChanged(cause, null)
                    : new Problem.Refusal(
                            cause + " Its condition must be valid for every row. Run it there to see why it is not.");
        }
    }
}
