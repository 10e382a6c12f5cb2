package io.lockstep.source.mysql.read;

import static java.util.stream.Collectors.joining;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Column;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.Collations;
import io.lockstep.model.source.Snapshot;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.mysql.connection.MySqlErrors;
import io.lockstep.source.mysql.connection.MySqlQuote;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads tables with plain SELECTs, which take no lock that a writer would wait for. */
public final class MySqlReader implements TableReader {
    private static final int VALUES_PER_QUERY = 2_000;
    private static final int CHARACTERS_PER_QUERY = 512 << 10;
    private static final long DENSITY_SAMPLE = 1_000;

    private final MySqlInstance mysql;
    private final SchemaHistory history;
    private final Collations collations;
    private final String filter;

    public MySqlReader(MySqlInstance mysql, SchemaHistory history) {
        this(mysql, history, new MySqlCollations(mysql.server()), "TRUE");
    }

    private MySqlReader(MySqlInstance mysql, SchemaHistory history, Collations collations, String filter) {
        this.mysql = mysql;
        this.history = history;
        this.collations = collations;
        this.filter = filter;
    }

    @Override
    public TableReader filtered(String condition) {
        return new MySqlReader(mysql, history, collations, "(" + condition + ")");
    }

    @Override
    public Size estimate(TableSchema table) {
        return mysql.catalog().size(table.id());
    }

    @Override
    public @Nullable List<String> split(TableSchema table, @Nullable List<String> after, long rows) {
        if (table.keyless()) {
            return null;
        }
        List<MySqlColumn> key = columns(table, table.key());
        KeyOrder order = new KeyOrder(key);
        String where = "WHERE " + order.condition(new KeyRange(after, null)) + " ";
        String ordered = where + order.orderBy();
        if (key.size() == 1 && key.get(0).dataType().endsWith("int") && rows > DENSITY_SAMPLE) {
            List<List<String>> sampled = bounds(table, order, ordered + " LIMIT 1 OFFSET " + DENSITY_SAMPLE);
            if (sampled.isEmpty()) {
                return null;
            }
            BigInteger first = number(bounds(table, order, ordered + " LIMIT 1"));
            // Where at least every other number is taken, arithmetic finds a bound with no scan, and never too far.
            if (number(sampled).subtract(first).compareTo(BigInteger.valueOf(2 * DENSITY_SAMPLE)) <= 0) {
                BigInteger bound = first.add(BigInteger.valueOf(rows - 1));
                BigInteger last = number(bounds(table, order, ordered + " DESC LIMIT 1"));
                return bound.compareTo(last) < 0 ? List.of(bound.toString()) : null;
            }
        }
        // Ordering by a prefix key sorts the whole table. Any later row is a valid bound, so the index's order will do.
        String scan = mysql.catalog().hasPrefixPrimaryKey(table.id()) ? "FORCE INDEX (PRIMARY) " + where : ordered;
        List<List<String>> found = bounds(table, order, scan + " LIMIT 2 OFFSET " + Math.max(0, rows - 1));
        return found.size() < 2 ? null : found.get(0);
    }

    private List<List<String>> bounds(TableSchema table, KeyOrder order, String rest) {
        List<List<String>> bounds = new ArrayList<>();
        select(table, order.boundColumns(), rest, row -> bounds.add(order.bound(row)));
        return bounds;
    }

    /** Any number will do for rows that have been deleted meanwhile: the last range is open. */
    private static BigInteger number(List<List<String>> bounds) {
        return bounds.isEmpty() ? BigInteger.ZERO : new BigInteger(bounds.get(0).get(0));
    }

    @Override
    public void read(TableSchema table, KeyRange range, @Nullable String where, Consumer<Row> rows) {
        String condition = new KeyOrder(columns(table, table.key())).condition(range);
        if (where != null) {
            requireValid(table, where);
            condition += " AND (" + where + "\n)";
        }
        mysql.visibility().awaitDelivered();
        try {
            select(table, columns(table, table.names()), "WHERE " + filter + " AND " + condition, rows);
        } catch (Problem.Outage e) {
            throw where != null && MySqlErrors.isCausedByQuery(e) ? unsuitable(table, e) : e;
        }
    }

    private static Problem unsuitable(TableSchema table, Problem cause) {
        return new Problem.Refusal("The condition does not suit " + table.id() + ". " + cause.getMessage(), cause);
    }

    private void requireValid(TableSchema table, String where) {
        select(table, columns(table, table.names()), "LIMIT 0", row -> {});
        try {
            select(table, List.of(), "WHERE (" + where + "\n) LIMIT 0", row -> {});
        } catch (Problem.Refusal | Problem.SchemaChanged | Problem.Outage e) {
            if (e.getCause() instanceof SQLException error && error.getErrorCode() != 0) {
                throw unsuitable(table, e);
            }
            throw e;
        }
    }

    @Override
    public void read(TableSchema table, List<String> columns, List<Row> values, Consumer<Row> rows) {
        List<MySqlColumn> all = columns(table, table.names());
        List<Column> types = table.columns(columns);
        String head =
                columns.stream().map(MySqlQuote::name).collect(joining(", ", "WHERE " + filter + " AND (", ") IN ("));
        mysql.visibility().awaitDelivered();
        for (int next = 0; next < values.size(); ) {
            StringJoiner query = new StringJoiner(", ", head, ")");
            int limit = Math.min(values.size(), next + VALUES_PER_QUERY);
            while (next < limit && query.length() < CHARACTERS_PER_QUERY) {
                Row row = values.get(next++);
                query.add(IntStream.range(0, types.size())
                        .mapToObj(i -> MySqlQuote.literal(types.get(i).type(), row.get(i)))
                        .collect(joining(", ", "(", ")")));
            }
            select(table, all, query.toString(), rows);
        }
    }

    @Override
    public Optional<Collations> collations() {
        return Optional.of(collations);
    }

    @Override
    public Snapshot snapshot(TableSchema table) {
        TableSelect select = new TableSelect(mysql, history, table, columns(table, table.names()));
        boolean transactional = definition(table).engine().equalsIgnoreCase("InnoDB");
        return new MySqlSnapshot(mysql, transactional, select, "WHERE " + filter, () -> history.suspect(table.id()));
    }

    /** A read that fails on a changed table has the stream check the definition, in case no DDL was logged. */
    private void select(TableSchema table, List<MySqlColumn> columns, String rest, Consumer<Row> rows) {
        try {
            mysql.server().use(connection -> {
                new TableSelect(mysql, history, table, columns).run(connection, rest, rows);
                return table;
            });
        } catch (Problem.SchemaChanged e) {
            history.suspect(table.id());
            throw e;
        }
    }

    /** The stream may have read past DDL that its consumer has yet to see. */
    private List<MySqlColumn> columns(TableSchema table, List<String> names) {
        MySqlTable definition = definition(table);
        return table.columns(names).stream()
                .map(wanted -> definition
                        .column(wanted.name())
                        .filter(column -> column.type().equals(wanted.type()))
                        .orElseThrow(() -> TableSelect.columnChanged(table.id(), wanted.name(), null)))
                .toList();
    }

    /** No read succeeds while the stream drops the table's rows, since a copy would miss those. */
    private MySqlTable definition(TableSchema table) {
        history.failure(table.id()).ifPresent(cause -> {
            throw new Problem.Refusal(cause);
        });
        return Optional.ofNullable(history.tables().get(table.id()))
                .orElseThrow(() -> new Problem.SchemaChanged("Table " + table.id() + " is gone from MySQL.", null));
    }
}
