package io.lockstep.source.mysql.read;

import static java.util.stream.Collectors.joining;

import io.lockstep.ddl.schema.Charsets;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.common.DdlLockWatch;
import io.lockstep.source.common.OversizedRow;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlErrors;
import io.lockstep.source.mysql.connection.MySqlQuote;
import io.lockstep.source.mysql.schema.SchemaHistory;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.value.IrreversibleKey;
import io.lockstep.source.mysql.value.MySqlTextValues;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A SELECT of some columns of a table, whose result is parsed into rows. */
final class TableSelect {
    private final MySqlConnections server;
    private final RowLimit limit;
    private final TableId table;
    private final List<String> key;
    private final List<MySqlColumn> columns;
    private final MySqlTextValues.TextParser[] parsers;
    private final Runnable onIrreversibleKey;

    TableSelect(MySqlInstance mysql, SchemaHistory history, TableSchema table, List<MySqlColumn> columns) {
        this.onIrreversibleKey = () -> history.distrustKey(table);
        this.server = mysql.server();
        this.limit = mysql.rowLimit();
        this.table = table.id();
        this.key = table.key();
        this.columns = columns;
        this.parsers = columns.stream().map(MySqlTextValues::parser).toArray(MySqlTextValues.TextParser[]::new);
    }

    /** @param rest what follows the table's name in the query */
    void run(Connection connection, String rest, Consumer<Row> rows) throws SQLException {
        String list = columns.stream().map(this::expression).collect(joining(", "));
        String sql = "SELECT " + (list.isEmpty() ? "1" : list) + " FROM " + MySqlQuote.table(table) + " " + rest;
        DdlLockWatch.WatchedRead watch = server.yieldToDdl(connection, table);
        try {
            server.stream(connection, sql, limit, texts -> rows.accept(row(texts)));
        } catch (SQLException e) {
            Optional<String> denial = MySqlErrors.deniedTable(
                    server.problem(e), table, server.settings().user());
            if (denial.isPresent()) {
                throw new Problem.Refusal(denial.get(), e);
            }
            throw e;
        } catch (OversizedRow row) {
            throw row.refusal(table, columns.stream().map(MySqlColumn::name).toList(), key);
        } finally {
            watch.close();
        }
    }

    /** NULL for a key that is an {@link IrreversibleKey}, unless the column has another character set by now. */
    private String expression(MySqlColumn column) {
        String value = MySqlTextValues.expression(column);
        return mayBeIrreversible(column)
                ? "IF(%2$s OR CHARSET(%1$s) <> '%3$s', %1$s, NULL)"
                        .formatted(value, IrreversibleKey.ruledOut(value, column.charset()), column.charset())
                : value;
    }

    private boolean mayBeIrreversible(MySqlColumn column) {
        return key.contains(column.name()) && column.labels().isEmpty() && !Charsets.convertsExactly(column.charset());
    }

    private Row row(byte[] @Nullable [] texts) {
        @Nullable Object[] values = new Object[parsers.length];
        for (int i = 0; i < values.length; i++) {
            byte[] text = texts[i];
            if (text == null && !columns.get(i).nullable()) {
                if (mayBeIrreversible(columns.get(i))) {
                    onIrreversibleKey.run();
                }
                throw columnChanged(table, columns.get(i).name(), null);
            }
            try {
                values[i] = text == null ? null : parsers[i].parse(text);
            } catch (IllegalArgumentException e) {
                throw columnChanged(table, columns.get(i).name(), e);
            }
        }
        return new Row(values);
    }

    static Problem columnChanged(TableId table, String column, @Nullable Throwable cause) {
        return new Problem.SchemaChanged("Column " + table + "." + column + " has changed on MySQL.", cause);
    }
}
