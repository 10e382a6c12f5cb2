package io.lockstep.writer;

import static io.lockstep.writer.Sql.literal;
import static io.lockstep.writer.Sql.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.query.QueryResponse;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import com.clickhouse.jdbc.ConnectionImpl;
import com.clickhouse.jdbc.DataSourceImpl;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.model.TableId;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Pooled connections to ClickHouse. Nothing is retried here: a call succeeds, or throws an outage, a refusal or
 * {@link Rejected}.
 */
public final class ClickHouse implements AutoCloseable {
    /** Several of the server's defaults lose data quietly, or refuse what a large table needs. */
    private static final Map<String, String> SESSION = Map.ofEntries(
            Map.entry("async_insert", "0"),
            Map.entry("input_format_null_as_default", "0"),
            Map.entry("input_format_skip_unknown_fields", "0"),
            Map.entry("input_format_with_types_use_header", "1"),
            Map.entry("max_partitions_per_insert_block", "0"),
            Map.entry("max_table_size_to_drop", "0"),
            Map.entry("max_query_size", "268435456"),
            Map.entry("transform_null_in", "1"),
            Map.entry("allow_suspicious_low_cardinality_types", "1"),
            Map.entry("mutations_sync", "1"),
            Map.entry("wait_end_of_query", "1"));

    private static final Duration INSERT_TIMEOUT = Duration.ofSeconds(60);
    private static final Duration QUERY_TIMEOUT = Duration.ofHours(6);

    private final ClickHouseSettings settings;
    private final String owner;
    private final Runnable fence;
    private final HikariDataSource pool;
    private final String session = UUID.randomUUID().toString();
    private final AtomicLong requests = new AtomicLong();

    /** For a process that owns no pipeline. */
    public ClickHouse(ClickHouseSettings settings) {
        this(settings, "lockstep-reader", () -> {});
    }

    /**
     * @param owner begins every query id, so that a successor can end this process's queries
     * @param fence runs before every request, and throws unless this process may still write
     */
    public ClickHouse(ClickHouseSettings settings, String owner, Runnable fence) {
        this.settings = settings;
        this.owner = owner + ":";
        this.fence = fence;
        try {
            this.pool = new HikariDataSource(poolOf(settings));
        } catch (RuntimeException failure) {
            throw Failures.explain(settings, "the connection", failure);
        }
    }

    private static HikariConfig poolOf(ClickHouseSettings settings) {
        Properties options = new Properties();
        options.setProperty("connection_timeout", "10000");
        options.setProperty("socket_timeout", Long.toString(INSERT_TIMEOUT.toMillis()));
        options.setProperty("socket_tcp_nodelay", "true");
        options.setProperty("compress", Boolean.toString(settings.compress()));
        options.putAll(settings.options());
        // The driver's own retries would resend an insert that was applied.
        options.setProperty("retry", "0");
        options.setProperty("user", settings.user());
        options.setProperty("password", settings.password().reveal());
        String host = settings.host().contains(":") ? "[" + settings.host() + "]" : settings.host();
        String url = "jdbc:clickhouse:" + (settings.tls() ? "https" : "http") + "://" + host + ":" + settings.port();
        HikariConfig config = new HikariConfig();
        config.setDataSource(new DataSourceImpl(url, options));
        config.setPoolName("clickhouse");
        config.setMinimumIdle(1);
        config.setMaximumPoolSize(128);
        config.setConnectionTimeout(15_000);
        return config;
    }

    public void execute(String sql) {
        scan(sql, row -> {});
    }

    /** A small result as text. NULL is the empty string. */
    public List<List<String>> rows(String sql) {
        List<List<String>> rows = new ArrayList<>();
        scan(
                sql,
                row -> rows.add(row.stream()
                        .map(cell -> cell == null ? "" : new String(cell, UTF_8))
                        .toList()));
        return rows;
    }

    public String value(String sql) {
        return rows(sql).get(0).get(0);
    }

    /** Streams a result of any size, each value as the bytes of ClickHouse's text for it. */
    public void scan(String sql, Consumer<List<byte @Nullable []>> rows) {
        query(sql, settings(ClickHouseFormat.TabSeparated), rows, TabSeparated::read);
    }

    /** Streams RowBinary with its header. ClickHouse sends it as it goes, and does not first store a whole table. */
    <T> void stream(String sql, Consumer<T> rows, Parser<T> parser) {
        QuerySettings query = settings(ClickHouseFormat.RowBinaryWithNamesAndTypes);
        query(sql, query.serverSetting("wait_end_of_query", "0"), rows, parser);
    }

    private QuerySettings settings(ClickHouseFormat format) {
        QuerySettings query = new QuerySettings().setQueryId(nextId()).setFormat(format);
        SESSION.forEach(query::serverSetting);
        query.setOption("socket_timeout", (int) QUERY_TIMEOUT.toMillis());
        return query;
    }

    private <T> void query(String sql, QuerySettings query, Consumer<T> rows, Parser<T> parser) {
        request("the statement " + abridged(sql), (client, shield) -> {
            QueryResponse response = client.query(sql, query).get();
            try {
                parser.read(response.getInputStream(), row -> shield.guard(() -> rows.accept(row)));
            } finally {
                response.close();
            }
        });
    }

    /**
     * Inserts RowBinary rows. The columns' types go along, so that a table that was altered meanwhile refuses the bytes
     * instead of misreading them. A repeated {@code token} inserts nothing.
     */
    public void insert(TableId table, List<ReplicaColumn> columns, String token, Body body) {
        InsertSettings insert = new InsertSettings().setQueryId(nextId()).setDeduplicationToken(token);
        insert.compressClientRequest(settings.compress());
        SESSION.forEach(insert::serverSetting);
        // Merging a block with itself costs a fifth of its insert, and later merges and FINAL do it anyway.
        insert.serverSetting("optimize_on_insert", "0");
        RowBuffer header = new RowBuffer();
        header.varint(columns.size());
        columns.forEach(column -> header.string(column.name()));
        columns.forEach(column -> header.string(column.type()));
        List<String> names =
                columns.stream().map(column -> quote(column.name())).toList();
        request("an insert into " + table, (client, shield) -> client.insert(
                        quote(table),
                        names,
                        out -> {
                            header.writeTo(out);
                            body.writeTo(out);
                            out.close();
                        },
                        ClickHouseFormat.RowBinaryWithNamesAndTypes,
                        insert)
                .get()
                .close());
    }

    /** Ends what an earlier owner, or an earlier connection of this one, left running. */
    public void endEarlierQueries() {
        execute("KILL QUERY WHERE startsWith(query_id, " + literal(owner) + ") AND NOT startsWith(query_id, "
                + literal(owner + session) + ") SYNC");
    }

    @Override
    public void close() {
        pool.close();
    }

    private String nextId() {
        return owner + session + ":" + requests.incrementAndGet();
    }

    private void request(String what, Request request) {
        fence.run();
        Shield shield = new Shield();
        try (Connection connection = pool.getConnection()) {
            request.send(connection.unwrap(ConnectionImpl.class).getClient(), shield);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        } catch (Exception failure) {
            throw shield.thrown != null ? shield.thrown : Failures.explain(settings, what, failure);
        }
    }

    private static String abridged(String sql) {
        return sql.length() <= 300 ? sql : sql.substring(0, 300) + "...";
    }

    /** Writes whole rows: ClickHouse keeps what it has received, even if the rest never comes. */
    @FunctionalInterface
    public interface Body {
        void writeTo(OutputStream out) throws IOException;
    }

    @FunctionalInterface
    interface Parser<T> {
        void read(InputStream in, Consumer<T> rows) throws IOException;
    }

    @FunctionalInterface
    private interface Request {
        void send(Client client, Shield shield) throws Exception;
    }

    /** Tells the caller's own exceptions from the driver's. */
    private static final class Shield {
        private @Nullable RuntimeException thrown;

        void guard(Runnable callback) {
            try {
                callback.run();
            } catch (RuntimeException own) {
                thrown = own;
                throw own;
            }
        }
    }
}
